# A made-up cluster with five stuck states, as `kubectl get KINDS -A -o yaml` would save it, less most fields.
#   unwedge scan -f examples/dump.yaml
#   unwedge why pvc/pg17-2 -n it-apps -f examples/dump.yaml
apiVersion: v1
items:
# A volume was resized, and one database instance never came back.
- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  metadata:
    creationTimestamp: "2025-11-03T09:12:40Z"
    name: pg17
    namespace: it-apps
  spec:
    instances: 2
    storage:
      size: 20Gi
  status:
    readyInstances: 1
    resizingPVC:
    - pg17-2
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2025-11-03T09:12:41Z"
    name: pg17-1
    namespace: it-apps
    ownerReferences:
    - apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      name: pg17
  spec:
    resources:
      requests:
        storage: 20Gi
    volumeName: pv-1
  status:
    capacity:
      storage: 20Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2025-11-03T09:13:55Z"
    name: pg17-2
    namespace: it-apps
    ownerReferences:
    - apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      name: pg17
  spec:
    resources:
      requests:
        storage: 20Gi
    volumeName: pv-2
  status:
    capacity:
      storage: 10Gi
    conditions:
    - lastTransitionTime: "2026-03-09T16:00:00Z"
      status: "True"
      type: FileSystemResizePending
    phase: Bound
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-03-09T15:58:12Z"
    labels:
      cnpg.io/cluster: pg17
    name: pg17-1
    namespace: it-apps
    ownerReferences:
    - apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      name: pg17
  spec:
    securityContext:
      fsGroup: 26
    volumes:
    - name: pgdata
      persistentVolumeClaim:
        claimName: pg17-1
  status:
    conditions:
    - lastTransitionTime: "2026-03-10T08:00:00Z"
      status: "True"
      type: Ready
    phase: Running
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata:
    name: csi-1
  spec:
    nodeName: node-a
    source:
      persistentVolumeName: pv-1
  status:
    attached: true
# Harbor waits for a database and a cache that have long been ready.
- apiVersion: goharbor.io/v1beta1
  kind: HarborCluster
  metadata:
    creationTimestamp: "2026-03-10T05:00:00Z"
    name: main
    namespace: registry
  status:
    conditions:
    - lastTransitionTime: "2026-03-10T05:00:00Z"
      message: psql is Creating
      status: "False"
      type: DatabaseReady
    - lastTransitionTime: "2026-03-10T05:00:00Z"
      status: Unknown
      type: CacheReady
- apiVersion: acid.zalan.do/v1
  kind: postgresql
  metadata:
    name: postgresql-registry-main
    namespace: registry
  status:
    PostgresClusterStatus: Running
- apiVersion: databases.spotahome.com/v1
  kind: RedisFailover
  metadata:
    name: main-redis
    namespace: registry
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    labels:
      control-plane: harbor-operator
    name: harbor-operator
    namespace: harbor-operator-ns
  spec:
    replicas: 1
    selector:
      matchLabels:
        control-plane: harbor-operator
  status:
    readyReplicas: 1
# A CRD was shipped with a placeholder for its CA bundle.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      cert-manager.io/inject-ca-from: harbor-operator-ns/serving-cert
    creationTimestamp: "2026-03-08T08:00:00Z"
    name: cores.goharbor.io
  spec:
    conversion:
      strategy: Webhook
      webhook:
        clientConfig:
          caBundle: Cg==
    group: goharbor.io
    names:
      kind: Core
      plural: cores
  status:
    conditions:
    - status: "True"
      type: Established
# Source ranges on one Service have silently stopped all backups.
- apiVersion: pxc.percona.com/v1
  kind: PerconaXtraDBCluster
  metadata:
    creationTimestamp: "2025-12-01T10:30:00Z"
    name: orders
    namespace: shop
  spec:
    crVersion: 1.15.0
    haproxy:
      enabled: true
      exposePrimary:
        loadBalancerSourceRanges:
        - 192.0.2.0/24
        type: LoadBalancer
  status:
    state: ready
kind: List
metadata:
  resourceVersion: ""
