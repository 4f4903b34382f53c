# `kubectl get deploy,rs,pods,crd` saves no Deployment once the last one is gone.
apiVersion: v1
kind: List
items:
# why rs/web-1: CustomResourceDefinition/cores.example.com
#   says garbage collection
#   says hold no Deployment
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: web-1, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: "1"}]}
  spec: {replicas: 1}
  status: {replicas: 1, readyReplicas: 1}
# why pod/db-0: nothing
- apiVersion: v1
  kind: Pod
  metadata: {name: db-0, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: cores.example.com}
  spec:
    versions: [{name: v1}, {name: v2}]
    conversion: {strategy: Webhook, webhook: {clientConfig: {caBundle: Cg==, service: {namespace: ops, name: convert}}}}
  status: {conditions: [{type: Established, status: "True"}]}
# why crd/sound.example.com: nothing
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: sound.example.com}
  spec: {versions: [{name: v1}], conversion: {strategy: None}}
