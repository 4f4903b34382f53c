apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: shop}}
- {apiVersion: v1, kind: ResourceQuota, metadata: {name: cpu, namespace: shop}}

# why deploy/fine: nothing
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: fine, namespace: shop, generation: 3}
  spec: {replicas: 1}
  status: &rolledOut {observedGeneration: 3, replicas: 1, readyReplicas: 1, updatedReplicas: 1, conditions: [{type: Available, status: "True"}]}
# why rs/fine-old: nothing
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: fine-old, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: fine}]}
  spec: {replicas: 0}
# why deploy/zero: nothing
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: zero, namespace: shop}, spec: {replicas: 0}}
# why deploy/resting: nothing
#   says paused on purpose
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: resting, namespace: shop}, spec: {paused: true}, status: *rolledOut}
# why deploy/paused: Deployment/paused
#   says paused on purpose
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: paused, namespace: shop}
  spec: {paused: true}
  status: {replicas: 1, readyReplicas: 1, conditions: [{type: Available, status: "True"}]}

# why deploy/surging: Pod/surging-2-a
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: surging, namespace: shop}
  spec: {replicas: 1, selector: {matchLabels: {app: surging}}}
  status: {replicas: 2, readyReplicas: 1, conditions: [{type: Available, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: surging-2-a, namespace: shop, labels: {app: surging}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: surging-2}]}
  spec: {nodeName: a}
  status: &pulling {phase: Pending, containerStatuses: [{name: app, image: "web:2", state: {waiting: {reason: ImagePullBackOff}}}]}

# why deploy/greedy: ResourceQuota/cpu
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: greedy, namespace: shop}
  status: {conditions: [{type: ReplicaFailure, status: "True", message: 'pods "a" is forbidden: failed quota: cpu: must specify limits.cpu'}]}
# why deploy/nameless: ServiceAccount/app
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: nameless, namespace: shop}
  status:
    conditions:
    - {type: ReplicaFailure, status: "True", message: 'pods "a-" is forbidden: error looking up service account shop/app: serviceaccount "app" not found'}
# why deploy/denied: ValidatingWebhookConfiguration/policy
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: denied, namespace: shop}
  status: {conditions: [{type: ReplicaFailure, status: "True", message: 'admission webhook "pods.example.com" denied the request: no latest'}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: policy}
  webhooks: [{name: pods.example.com, clientConfig: {url: "https://example.com"}}]

# why sts/db: Pod/db-0
#   says later pods such as db-2
# why pod/db-2: Pod/db-0
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: shop}
  spec: {replicas: 3}
  status: {replicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: db-0, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db}]}
  spec: {nodeName: a}
  status: *pulling

# why pod/fixed-0: deadlock of Pod/fixed-0 StatefulSet/fixed
#   says statefulset-broken-revision
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: fixed, namespace: shop, generation: 2}
  spec: {replicas: 1, selector: {matchLabels: {app: fixed}}, template: {spec: {containers: [{name: app, image: "web:3"}]}}}
  status: {observedGeneration: 2, replicas: 1, currentRevision: fixed-1, updateRevision: fixed-2}
- apiVersion: v1
  kind: Pod
  metadata:
    name: fixed-0
    namespace: shop
    labels: {app: fixed, controller-revision-hash: fixed-1}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: fixed}]
  spec: {nodeName: a, containers: [{name: app, image: "web:2"}]}
  status: *pulling

# why job/complete: nothing
- {apiVersion: batch/v1, kind: Job, metadata: {name: complete, namespace: shop}, status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}}
# why job/suspended: Job/suspended
- {apiVersion: batch/v1, kind: Job, metadata: {name: suspended, namespace: shop}, spec: {suspend: true}}
# why cronjob/idle: nothing
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: idle, namespace: shop}, spec: {suspend: false}, status: {}}
# why cronjob/suspended: CronJob/suspended
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: suspended, namespace: shop}, spec: {suspend: true}}
# why cj/dump: Pod/dump-1-a
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: dump, namespace: shop}, spec: {}, status: {active: [{name: dump-1}]}}
- {apiVersion: batch/v1, kind: Job, metadata: {name: dump-1, namespace: shop}, spec: {template: {spec: {containers: []}}}, status: {active: 1, ready: 0}}
- apiVersion: v1
  kind: Pod
  metadata: {name: dump-1-a, namespace: shop, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: dump-1}]}
  spec: {nodeName: a}
  status: *pulling

# why hpa/lost: Deployment/renamed
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: lost, namespace: shop}
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: renamed}}
# why hpa/disabled: Deployment/zero
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: disabled, namespace: shop}
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: zero}}
  status: {conditions: [{type: ScalingActive, status: "False", reason: ScalingDisabled}]}
