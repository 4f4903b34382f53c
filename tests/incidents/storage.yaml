apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: up}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Node, metadata: {name: down}, status: {conditions: [{type: Ready, status: Unknown}]}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}

# why pod/classless: StorageClass/fast
- apiVersion: v1
  kind: Pod
  metadata: {name: classless, namespace: shop}
  spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: classless}}]}
  status:
    conditions: [{type: PodScheduled, status: "False", message: "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."}]
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: classless, namespace: shop}, spec: {storageClassName: fast}}
# why pod/claimless: PersistentVolumeClaim/gone
- {apiVersion: v1, kind: Pod, metadata: {name: claimless, namespace: shop}, spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: gone}}]}}

# why pvc/unused: nothing
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: unused, namespace: shop}, spec: {storageClassName: late}, status: {phase: Pending}}
# why pvc/big: Pod/big
# why pod/big: Pod/big
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: big, namespace: shop}, spec: {storageClassName: late}}
- apiVersion: v1
  kind: Pod
  metadata: {name: big, namespace: shop}
  spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: big}}]}
  status: {conditions: [{type: PodScheduled, status: "False", message: "0/2 nodes are available: 2 Insufficient cpu."}]}
# why pod/local: PersistentVolumeClaim/local
# why pvc/local: PersistentVolumeClaim/local
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: local, namespace: shop}, spec: {storageClassName: late}}
- apiVersion: v1
  kind: Pod
  metadata: {name: local, namespace: shop}
  spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: local}}]}
  status:
    conditions: [{type: PodScheduled, status: "False", message: "0/2 nodes are available: 2 node(s) didn't find available persistent volumes to bind."}]

# why pvc/doomed: Pod/user
#   says its data is lost
# why pv/doomed: Pod/user
# why pod/user: Pod/user
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: doomed, namespace: shop, deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [kubernetes.io/pvc-protection]}
  spec: {volumeName: doomed}
  status: {phase: Bound}
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: doomed
    deletionTimestamp: "2026-01-01T00:00:00Z"
    finalizers: [kubernetes.io/pv-protection, external-provisioner.volume.kubernetes.io/finalizer]
  spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: doomed}}
  status: {phase: Bound}
- apiVersion: v1
  kind: Pod
  metadata: {name: user, namespace: shop}
  spec: {nodeName: up, volumes: [{name: a, persistentVolumeClaim: {claimName: doomed}}]}
  status: {phase: Running, containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]}

# why pod/moved: Node/down
#   says corrupt
# why pvc/moved: nothing
# why pv/moved: nothing
- apiVersion: v1
  kind: Pod
  metadata: {name: moved, namespace: shop}
  spec: {nodeName: up, volumes: [{name: a, persistentVolumeClaim: {claimName: moved}}]}
  status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: moved, namespace: shop}, spec: {volumeName: moved, accessModes: [ReadWriteOnce]}, status: {phase: Bound}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: moved}, spec: {claimRef: {namespace: shop, name: moved}}, status: {phase: Bound}}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: {name: csi-1}
  spec: {nodeName: down, source: {persistentVolumeName: moved}}
  status: {attached: true}

# why pvc/heir: PersistentVolume/released
#   says hands the data
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: heir, namespace: shop}, spec: {volumeName: released}, status: {phase: Pending}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: released}
  spec: {persistentVolumeReclaimPolicy: Retain, claimRef: {namespace: shop, name: former, uid: "1"}}
  status: {phase: Released}
