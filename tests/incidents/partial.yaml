# What `kubectl get deploy,pods,ing` saves.
apiVersion: v1
kind: List
items:
# why deploy/fine: nothing
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: fine, namespace: shop}, spec: {replicas: 1}, status: {replicas: 1, readyReplicas: 1}}
# why pod/silent: Pod/silent
#   says hold no ConfigMap
#   says hold no PersistentVolumeClaim
#   never "missing"
- apiVersion: v1
  kind: Pod
  metadata: {name: silent, namespace: shop}
  spec: {nodeName: a, volumes: [{name: a, configMap: {name: files}}, {name: b, persistentVolumeClaim: {claimName: data}}]}
  status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
# why pod/told: PersistentVolumeClaim/data
- apiVersion: v1
  kind: Pod
  metadata: {name: told, namespace: shop}
  spec: {volumes: [{name: b, persistentVolumeClaim: {claimName: data}}]}
  status: {conditions: [{type: PodScheduled, status: "False", message: '0/1 nodes are available: persistentvolumeclaim "data" not found.'}]}
# why pod/leaving: Pod/leaving
#   says hold no Node
- {apiVersion: v1, kind: Pod, metadata: {name: leaving, namespace: shop, deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {nodeName: a}}
# why deploy/greedy: ResourceQuota/pods
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: greedy, namespace: shop}
  status: {conditions: [{type: ReplicaFailure, status: "True", message: 'exceeded quota: pods, requested: pods=1'}]}
# why deploy/refused: Service/guard
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: refused, namespace: shop}
  status:
    conditions:
    - {type: ReplicaFailure, status: "True", message: 'failed calling webhook "a.example.com": Post "https://guard.policy.svc:443/": service "guard" not found'}
# why ing/shop: cannot tell
#   says hold no Service
- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop, namespace: shop}, spec: {defaultBackend: {service: {name: web}}}}
