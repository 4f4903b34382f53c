apiVersion: unwedge.io/v1
kind: Rule
name: waits-pod-scheduling
summary: A pod waits for its scheduling gates, and for a node.
subject: [Pod]
suspect: >
  !self.isDeleting() && self.?spec.nodeName.orValue('') == '' && self.?status.phase.orValue('Pending') == 'Pending' &&
  self.condition('PodScheduled').status != 'True' && !self.?status.containerStatuses.hasValue()
let:
  gates: self.?spec.schedulingGates.orValue([]).map(g, g.name)
  # What follows "preemption" repeats it in other words.
  verdict: >
    self.condition('PodScheduled').message == '' ? self.condition('PodScheduled').reason
    : self.condition('PodScheduled').message.split(' preemption: ')[0]
  lacksRoom: verdict.matches('Insufficient|Too many pods|affinity rules|free ports|spread constraints|max volume count')
  closed:
    list: [Node]
    optional: true
    labels: self.?spec.nodeSelector.orValue({})
    where: it.?spec.unschedulable.orValue(false) || it.condition('Ready').status in ['False', 'Unknown']
  blamesClosed: "!lacksRoom && verdict.matches('were unschedulable|node.kubernetes.io/(not-ready|unreachable|unschedulable)')"
  claims: {list: [PersistentVolumeClaim], name: self.claims()}
  volumes: {list: [PersistentVolume], name: "claims.map(c, c.?spec.volumeName.orValue(''))"}
  pins: >
    volumes.flatMap(v, v.?spec.nodeAffinity.required.nodeSelectorTerms.orValue([]).flatMap(t,
      t.?matchExpressions.orValue([]).filter(e,
        e.key == 'kubernetes.io/hostname' && e.operator == 'In' && size(e.values) == 1
      ).map(e, {'volume': v, 'host': e.values[0]})))
  hosts: {list: [Node], where: "pins.exists(p, p.host in [it.metadata.name, it.label('kubernetes.io/hostname')])"}
  lost: >
    !verdict.matches('volume node affinity conflict|PersistentVolume.s node affinity') || unknown(hosts) ? []
    : pins.filter(p, !hosts.exists(n, p.host in [n.metadata.name, n.label('kubernetes.io/hostname')]))
  blamesClaims: verdict.matches('(?i)persistentvolumeclaim|persistent volumes to bind|ephemeral volume')
  blamesNodes: size(gates) == 0 && verdict.contains(' ') && !blamesClaims && !verdict.startsWith('no nodes available')
waits:
  - each: gates
    who: self
    for: {missing: "the controller behind scheduling gate ${it}"}
    because: the scheduler ignores the pod until the gate is removed
  - {each: lost, who: self, for: it.volume, because: "it can run only where this volume is: ${verdict}"}
  - each: lost
    who: it.volume
    for: {missing: "${it.host}", kind: Node}
    because: the volume is local to that node
    warn: Deleting the claim lets the pod start elsewhere with an empty volume, and the data on the node is lost.
  - when: blamesClosed && size(lost) == 0
    each: closed
    who: self
    for: it
    follow: "!it.isReady()"
    because: "that node is ${it.isReady() ? 'cordoned' : 'not ready'}, and no other fits: ${verdict}"
  - when: blamesNodes && size(lost) == 0 && !(blamesClosed && !unknown(closed) && size(closed) > 0)
    who: self
    for: {missing: a node that fits}
    because: "${verdict}"
  - {when: "verdict != ''", who: self, otherwise: {missing: a node that fits}, because: "${verdict}"}
  - who: self
    otherwise: {missing: "scheduler ${self.?spec.schedulerName.orValue('default-scheduler')}"}
    because: no scheduler has looked at the pod
tests:
  - name: no node has room
    objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: web, namespace: shop}
        spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
        status:
          conditions: [{type: PodScheduled, status: "False", message: "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) were unschedulable."}]
      - {apiVersion: v1, kind: Node, metadata: {name: a}, spec: {unschedulable: true}, status: {conditions: [{type: Ready, status: "True"}]}}
    expect: clear
    waits: [pod/web waits for a node that fits]
  - name: the only node is cordoned
    like: no node has room
    objects: [{kind: Pod, metadata: {name: web}, status: {conditions: [{type: PodScheduled, message: "1 node(s) were unschedulable."}]}}]
    expect: clear
    waits: [pod/web waits for node/a]
  - name: a gate
    like: no node has room
    objects: [{kind: Pod, metadata: {name: web}, spec: {schedulingGates: [{name: example.com/queue}]}}]
    expect: clear
    waits: [pod/web waits for the controller behind scheduling gate example.com/queue]
  - name: its volume is on a node that is gone
    like: no node has room
    objects:
      - {kind: Pod, metadata: {name: web}, status: {conditions: [{type: PodScheduled, message: "1 node(s) had volume node affinity conflict."}]}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {volumeName: disk}}
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b]}]}]}}}
    expect: clear
    waits: [pod/web waits for pv/disk, pv/disk waits for node/b (missing)]
  - name: nobody schedules it
    like: no node has room
    objects: [{kind: Pod, metadata: {name: web}, spec: {schedulerName: batch}, status: null}]
    expect: clear
    waits: [pod/web waits for scheduler batch]
  - name: it has a node
    like: no node has room
    objects: [{kind: Pod, metadata: {name: web}, spec: {nodeName: a}}]
    expect: clear
    waits: []
