apiVersion: v1
kind: List
items:
# why node/empty: nothing
- {apiVersion: v1, kind: Node, metadata: {name: empty}, spec: {unschedulable: true}, status: &ready {conditions: [{type: Ready, status: "True"}]}}
# why node/busy: nothing
- {apiVersion: v1, kind: Node, metadata: {name: busy}, status: *ready}

# why node/a: PodDisruptionBudget/single
#   says drain-blocked-by-singleton
- {apiVersion: v1, kind: Node, metadata: {name: a, labels: {zone: a}}, spec: {unschedulable: true}, status: *ready}
- apiVersion: v1
  kind: Pod
  metadata: {name: single, namespace: shop, labels: {app: single}}
  spec: {nodeName: a}
  status: &running {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: single, namespace: shop}
  spec: {minAvailable: 1, selector: {matchLabels: {app: single}}}
  status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}
# why pod/pinned: Node/a
- apiVersion: v1
  kind: Pod
  metadata: {name: pinned, namespace: shop}
  spec: {nodeSelector: {zone: a}}
  status: &unscheduled {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: "0/5 nodes are available: 4 node(s) were unschedulable."}]}

# why node/b: Pod/pair-1
- {apiVersion: v1, kind: Node, metadata: {name: b}, spec: {unschedulable: true}, status: *ready}
- {apiVersion: v1, kind: Pod, metadata: {name: pair-0, namespace: shop, labels: {app: pair}}, spec: {nodeName: b}, status: *running}
- apiVersion: v1
  kind: Pod
  metadata: {name: pair-1, namespace: shop, labels: {app: pair}}
  spec: {nodeName: busy}
  status: {phase: Running, containerStatuses: [{name: app, ready: false, state: {waiting: {reason: CrashLoopBackOff}}}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: pair, namespace: shop}
  spec: {minAvailable: 1, selector: {matchLabels: {app: pair}}}
  status: &oneOfTwo {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 2}

# why node/c: deadlock of Node/c Pod/tied-0 Pod/tied-1 PodDisruptionBudget/tied
- {apiVersion: v1, kind: Node, metadata: {name: c, labels: {zone: c}}, spec: {unschedulable: true}, status: *ready}
- {apiVersion: v1, kind: Pod, metadata: {name: tied-0, namespace: shop, labels: {app: tied}}, spec: {nodeName: c}, status: *running}
- {apiVersion: v1, kind: Pod, metadata: {name: tied-1, namespace: shop, labels: {app: tied}}, spec: {nodeSelector: {zone: c}}, status: *unscheduled}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: tied, namespace: shop}
  spec: {minAvailable: 1, selector: {matchLabels: {app: tied}}}
  status: *oneOfTwo

# why node/d: Pod/broken
- {apiVersion: v1, kind: Node, metadata: {name: d}, spec: {unschedulable: true}, status: *ready}
- apiVersion: v1
  kind: Pod
  metadata: {name: broken, namespace: shop, labels: {app: broken}}
  spec: {nodeName: d}
  status: {phase: Running, conditions: [{type: Ready, status: "False"}], containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: broken, namespace: shop}
  spec: {minAvailable: 1, selector: {matchLabels: {app: broken}}}
  status: {disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 1, expectedPods: 1}
