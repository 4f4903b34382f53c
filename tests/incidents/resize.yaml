apiVersion: v1
kind: List
items:
# why pvc/pg-2: deadlock of Cluster/pg PersistentVolumeClaim/pg-2 PersistentVolumeClaim/pg-2-wal
# why cluster/pg: deadlock of Cluster/pg PersistentVolumeClaim/pg-2 PersistentVolumeClaim/pg-2-wal
- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  metadata: {name: pg, namespace: apps}
  status: {phase: Waiting for the instances to become active, resizingPVC: [pg-2, pg-2-wal]}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: pg-2, namespace: apps, ownerReferences: &pg [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg}]}
  status: &resizing {phase: Bound, conditions: [{type: FileSystemResizePending, status: "True"}]}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pg-2-wal, namespace: apps, ownerReferences: *pg}, status: *resizing}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttachmentList, items: []}

# why pvc/sleepy-1: Cluster/sleepy
# why cluster/sleepy: Cluster/sleepy
- {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: sleepy, namespace: apps, annotations: {cnpg.io/hibernation: "on"}}, status: {resizingPVC: [sleepy-1]}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: sleepy-1, namespace: apps, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: sleepy}]}
  status: *resizing

- {apiVersion: apps/v1, kind: Deployment, metadata: {name: bystander, namespace: apps}, spec: {replicas: 1}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: fine, namespace: apps}, spec: {replicas: 1}, status: {readyReplicas: 1}}
- {apiVersion: v1, kind: Pod, metadata: {name: other, namespace: apps}}
