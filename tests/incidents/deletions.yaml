apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: down}, status: {conditions: [{type: Ready, status: Unknown}]}}
- {apiVersion: v1, kind: Service, metadata: {name: other, namespace: ops}}

# why ns/active: nothing
- {apiVersion: v1, kind: Namespace, metadata: {name: active}, status: {phase: Active}}
# why ns/old: Node/down Widget/w
#   says example.com/cleanup
#   says Deleting the pod by force
- apiVersion: v1
  kind: Namespace
  metadata: {name: old, deletionTimestamp: &then "2026-01-01T00:00:00Z"}
  status: {phase: Terminating, conditions: [{type: NamespaceDeletionDiscoveryFailure, status: "False"}]}
- {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: old, deletionTimestamp: *then, finalizers: [example.com/cleanup]}}
- apiVersion: v1
  kind: Pod
  metadata: {name: db, namespace: old, deletionTimestamp: *then, deletionGracePeriodSeconds: 30}
  spec: {nodeName: down, volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}
  status: {phase: Running}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: old, deletionTimestamp: *then, finalizers: [kubernetes.io/pvc-protection]}
  status: {phase: Bound}

# why ns/blind: Service/metrics
- apiVersion: v1
  kind: Namespace
  metadata: {name: blind, deletionTimestamp: *then}
  status:
    phase: Terminating
    conditions: [{type: NamespaceDeletionDiscoveryFailure, status: "True", message: "1 failing: metrics.k8s.io/v1beta1: stale"}]
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1beta1.metrics.k8s.io}
  spec: {group: metrics.k8s.io, version: v1beta1, service: {namespace: kube-system, name: metrics}}
  status: {conditions: [{type: Available, status: "False", reason: ServiceNotFound}]}

# why crd/widgets.example.com: Widget/w
# why wd/w: Widget/w
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.example.com, deletionTimestamp: *then, finalizers: [customresourcecleanup.apiextensions.k8s.io]}
  spec: {group: example.com, names: {kind: Widget, plural: widgets, shortNames: [wd]}}

# why deploy/web: Pod/web-1-a
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, deletionTimestamp: *then, finalizers: [foregroundDeletion]}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-1
    namespace: shop
    deletionTimestamp: *then
    finalizers: [foregroundDeletion]
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, blockOwnerDeletion: true}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-1-a
    namespace: shop
    deletionTimestamp: *then
    deletionGracePeriodSeconds: 0
    finalizers: [example.com/drain]
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, blockOwnerDeletion: true}]
  spec: {nodeName: down}

# why gadget/g: Service/uninstalled
- {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g, namespace: shop, deletionTimestamp: *then, finalizers: [example.com/cleanup]}}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: gadgets}
  webhooks:
  - name: gadgets.example.com
    clientConfig: {service: {namespace: ops, name: uninstalled}}
    rules: [{operations: [CREATE, UPDATE], apiGroups: [example.com], resources: [gadgets]}]
# why svc/balanced: Service/balanced
#   says cloud-controller-manager added it
- apiVersion: v1
  kind: Service
  metadata:
    name: balanced
    namespace: shop
    deletionTimestamp: *then
    finalizers: [service.kubernetes.io/load-balancer-cleanup]
    managedFields:
    - {manager: kubectl, fieldsV1: {"f:spec": {}}}
    - {manager: cloud-controller-manager, fieldsV1: {"f:metadata": {"f:finalizers": {'v:"service.kubernetes.io/load-balancer-cleanup"': {}}}}}
