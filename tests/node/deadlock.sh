#!/usr/bin/env bash
# The resize deadlock on a real ext4 volume, with a stand-in for CloudNativePG. `heal` sources this.

# What must not change on a volume, seen from its root.
INVENTORY='stat -c "%n %u:%g %a" .; find pg -exec stat -c "%n %F %u:%g %a %Y" {} + | sort; find pg -type f -exec sha256sum {} + | sort'

install_kinds() {
  kubectl apply -f - <<YAML
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disk}
provisioner: kubernetes.io/no-provisioner
allowVolumeExpansion: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusters.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
YAML
  wait_until 60 "the CRD is served" kubectl get clusters.postgresql.cnpg.io
  wait_until 60 "the controllers run" kubectl get serviceaccount default
}

# NAMESPACE DEVICE
bind_volume() {
  kubectl create namespace "$1"
  kubectl label namespace "$1" pod-security.kubernetes.io/enforce=restricted
  wait_until 60 "the namespace takes pods" kubectl get -n "$1" serviceaccount default
  local uid
  uid=$(kubectl create -n "$1" -o jsonpath='{.metadata.uid}' -f - <<<"
    {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: pg}, spec: {instances: 1}}")
  kubectl create -n "$1" -f - <<YAML
apiVersion: v1
kind: PersistentVolume
metadata: {name: $1}
spec:
  storageClassName: disk
  accessModes: [ReadWriteOnce]
  capacity: {storage: 128Mi}
  local: {path: $2, fsType: ext4}
  nodeAffinity:
    required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [lab-node]}]}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pg-1
  ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: $uid, controller: true}]
spec: {storageClassName: disk, accessModes: [ReadWriteOnce], volumeName: $1, resources: {requests: {storage: 128Mi}}}
YAML
}

# NAMESPACE. Does external-resizer's part of a resize, and leaves the kubelet's.
wedge() {
  kubectl wait -n "$1" pvc/pg-1 --for=jsonpath='{.status.phase}'=Bound --timeout=120s
  kubectl patch -n "$1" pvc pg-1 -p '{"spec": {"resources": {"requests": {"storage": "512Mi"}}}}'
  kubectl patch pv "$1" -p '{"spec": {"capacity": {"storage": "512Mi"}}}'
  kubectl patch -n "$1" pvc pg-1 --subresource status --type merge -p '{"status": {"conditions": [
    {"type": "Resizing", "status": "True"}, {"type": "FileSystemResizePending", "status": "True"}]}}'
  kubectl patch -n "$1" cluster pg --type merge -p '{"status": {"resizingPVC": ["pg-1"]}}'
}

# NAMESPACE
resize_has_ended() {
  [[ $(kubectl get -n "$1" pvc pg-1 -o jsonpath='{.status.capacity.storage}{.status.conditions[*].type}') == 512Mi ]]
}

# NAMESPACE. The operator's bug: it creates the pod only once the resize has ended.
play_operator() {
  wait_until 300 "the claim has grown" resize_has_ended "$1"
  kubectl patch -n "$1" cluster pg --type merge -p '{"status": {"resizingPVC": []}}'
  # No fsGroup, so that only unwedge could have changed a file. It prints the inventory, then the number of blocks.
  kubectl create -n "$1" -f - <<YAML
apiVersion: v1
kind: Pod
metadata: {name: pg-1}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext: {runAsUser: 26, runAsGroup: 26, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  volumes: [{name: data, persistentVolumeClaim: {claimName: pg-1}}]
  containers:
    - name: main
      image: lab.local/pause:1
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: data, mountPath: /data}]
      command: [/bin/sh, -ec, 'cd /data; $INVENTORY; stat -f -c %b .']
YAML
}
