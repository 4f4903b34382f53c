apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: up}, status: {conditions: &ready [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Node, metadata: {name: down}, spec: {unschedulable: true}, status: {conditions: [{type: Ready, status: Unknown}]}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: files, namespace: shop}, data: {a: ""}}
- {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, stringData: {user: hunter2}}

# why pod/healthy: nothing
- apiVersion: v1
  kind: Pod
  metadata: {name: healthy, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: not-saved}]}
  spec: {nodeName: up, volumes: [{name: a, configMap: {name: deleted-since}}]}
  status: {phase: Running, conditions: *ready}
# why pod/terse: nothing
- {apiVersion: v1, kind: Pod, metadata: {name: terse, namespace: shop}, status: {phase: Running}}
# why pod/done: nothing
- {apiVersion: v1, kind: Pod, metadata: {name: done, namespace: shop}, spec: {nodeName: down}, status: {phase: Succeeded}}

# why pod/unmounted: ConfigMap/nginx Secret/tls
- apiVersion: v1
  kind: Pod
  metadata: {name: unmounted, namespace: shop}
  spec:
    nodeName: up
    volumes: [{name: a, configMap: {name: nginx}}, {name: b, secret: {secretName: tls}}, {name: c, configMap: {name: files}}]
  status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
# why pod/keyless: Secret/db
#   says find key password
#   never hunter2
- apiVersion: v1
  kind: Pod
  metadata: {name: keyless, namespace: shop}
  spec: {nodeName: up, containers: [{name: app, env: [{name: P, valueFrom: {secretKeyRef: {name: db, key: password}}}]}]}
  status:
    phase: Pending
    containerStatuses:
    - {name: app, state: {waiting: {reason: CreateContainerConfigError, message: "couldn't find key password in Secret shop/db"}}}
# why pod/hungry: Pod/hungry
#   says OOMKilled (exit code 137)
- apiVersion: v1
  kind: Pod
  metadata: {name: hungry, namespace: shop}
  spec: {nodeName: up}
  status:
    phase: Running
    containerStatuses:
    - {name: app, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}
# why pod/probed: Pod/probed
#   says statuscode: 503
- apiVersion: v1
  kind: Pod
  metadata: {name: probed, namespace: shop}
  spec: {nodeName: up}
  status: {phase: Running, containerStatuses: [{name: app, ready: false, state: {running: {}}}]}
- apiVersion: v1
  kind: Event
  metadata: {name: probed.1, namespace: shop}
  involvedObject: {kind: Pod, name: probed}
  type: Warning
  message: "Readiness probe failed: HTTP probe failed with statuscode: 503"
# why pod/stranded: Node/down
- apiVersion: v1
  kind: Pod
  metadata: {name: stranded, namespace: shop}
  spec: {nodeName: down}
  status: {phase: Running, conditions: [{type: Ready, status: "False"}], containerStatuses: [{name: app, ready: true, state: {running: {}}}]}
# why pod/intolerant: Pod/intolerant
#   says untolerated taint
- apiVersion: v1
  kind: Pod
  metadata: {name: intolerant, namespace: shop}
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", message: "0/1 nodes are available: 1 node(s) had untolerated taint {gpu: true}."}]
# why pod/gated: Pod/gated
#   says example.com/queue
- {apiVersion: v1, kind: Pod, metadata: {name: gated, namespace: shop}, spec: {schedulingGates: [{name: example.com/queue}]}}
# why pod/evicted: Pod/evicted
#   says low on resource
- apiVersion: v1
  kind: Pod
  metadata: {name: evicted, namespace: shop}
  spec: {nodeName: down}
  status: {phase: Failed, reason: Evicted, message: The node was low on resource}
# why pod/bare: Pod/bare
- {apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: shop}}
