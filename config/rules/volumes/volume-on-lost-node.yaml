apiVersion: unwedge.io/v1
kind: Rule
name: volume-on-lost-node
summary: A pod waits for a volume that is attached or pinned to a node that is gone.
# The symptom shows only on the pod, so it is found from the workload.
subject: [StatefulSet.apps, Deployment.apps, Job.batch]
suspect: >
  self.?status.replicas.orValue(self.?status.active.orValue(0)) > self.?status.readyReplicas.orValue(self.?status.ready.orValue(0)) &&
  size(self.claims()) + size(self.spec.?volumeClaimTemplates.orValue([])) > 0 && !self.isDeleting()
let:
  # A pod that has a sandbox, or has got as far as its image, has its volumes.
  waiting:
    list: [Pod]
    labels: self.spec.?selector.matchLabels.orValue({})
    where: >
      (it.ownedBy(self) || self.selects(it)) && it.neverStarted() && !it.isDeleting() &&
      it.startFailure() in ['', 'Unschedulable'] && it.condition('PodReadyToStartContainers').status != 'True'
  # The oldest twenty, so that a large rollout costs little.
  pods: "size(waiting) > 20 ? waiting.sortBy(p, p.metadata.?creationTimestamp.orValue('')).slice(0, 20) : waiting"
  claims: {list: [PersistentVolumeClaim], name: "pods.flatMap(p, p.claims())", where: "it.spec.?volumeName.orValue('') != ''"}
  uses: >
    pods.flatMap(p, claims.filter(c, c.metadata.name in p.claims()).map(c,
      {'pod': p, 'claim': c, 'volume': c.spec.volumeName, 'place': p.spec.?nodeName.orValue('')}))
  volumes: {list: [PersistentVolume], name: "uses.filter(u, u.place == '').map(u, u.volume)"}
  # For each alternative of a volume's affinity, the parts that name nodes. A zone can get a new node.
  pins: >
    volumes.map(v, {'volume': v, 'terms': v.spec.?nodeAffinity.required.nodeSelectorTerms.orValue([]).map(t,
      (t.?matchExpressions.orValue([]) + t.?matchFields.orValue([])).filter(e,
        e.operator == 'In' && e.key.matches('(hostname|nodename|node|^metadata[.]name)$')))
    }).filter(p, size(p.terms) > 0 && p.terms.all(t, size(t) > 0))
  exclusive: uses.filter(u, u.place != '' && u.claim.spec.?accessModes.orValue([]).all(mode, mode.startsWith('ReadWriteOnce')))
  attachments:
    list: [VolumeAttachment.storage.k8s.io]
    optional: true
    where: >
      it.?status.attached.orValue(true) &&
      exclusive.exists(u, u.volume == it.spec.source.?persistentVolumeName.orValue('') && u.place != it.spec.nodeName)
  holding: "size(exclusive) > 0 ? attachments : []"
  wanted: pins.flatMap(p, p.terms.flatten()) + holding.map(a, {'key':'metadata.name', 'values':[a.spec.nodeName]})
  nodes: {list: [Node], where: "wanted.exists(e, it.metadata.name in e.values || it.label(e.key) in e.values)"}
  reachable: nodes.filter(n, n.condition('Ready').reason != 'NodeStatusUnknown' || age(n.condition('Ready').lastTransitionTime) < seconds('5m'))
  lost: >
    pins.filter(p, p.terms.all(t, t.exists(e, !reachable.exists(n, n.metadata.name in e.values || n.label(e.key) in e.values))))
      .map(p, {'by': p.volume, 'volume': p.volume.metadata.name, 'node': p.terms[0][0].values[0], 'how': 'its data is on that node'}) +
    holding.filter(a, !reachable.exists(n, n.metadata.name == a.spec.nodeName))
      .map(a, {'by': a, 'volume': a.spec.source.persistentVolumeName, 'node': a.spec.nodeName, 'how': 'the volume is still attached there'})
  blocked: uses.filter(u, lost.exists(l, l.volume == u.volume))
stuck: size(pods) > 0 && size(lost) > 0
for: 10m # Kubernetes detaches by force after six minutes, where it can
since: blocked.map(u, u.pod.metadata.?creationTimestamp.orValue('')).sort()[0]
waits:
  - {who: self, for: "blocked.map(u, u.pod).distinct()", because: the pod has not started}
  - {each: blocked, who: it.pod, for: it.claim, because: it cannot have the claim's volume}
  - each: blocked
    who: it.claim
    for: lost.filter(l, l.volume == it.volume).map(l, l.by)
    because: its volume is tied to one node
    warn: Deleting ${it.claim} loses its data, and a forced detach corrupts it if the node still writes.
  - each: lost
    when: "!nodes.exists(n, n.metadata.name == it.node || n.label('kubernetes.io/hostname') == it.node)"
    who: it.by
    for: {missing: "${it.node}", kind: Node, namespace: "''"}
    because: ${it.how}
  - each: lost
    who: it.by
    for: nodes.filter(n, n.metadata.name == it.node || n.label('kubernetes.io/hostname') == it.node)
    because: ${it.how}, and the node does not answer
advice: >
  Bring the node back if you can. Detach a volume only once you know that the machine is off, since it may still write:
  then taint the node node.kubernetes.io/out-of-service, or detach the disk at its provider. A volume that is pinned
  has its data on that node: deleting the claim gives the pod an empty one, so have a replica or a backup first.
tests:
  - name: a local volume on a deleted node
    objects:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db, namespace: apps}
        spec: {selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{metadata: {name: data}}]}
        status: {replicas: 1}
      - apiVersion: v1
        kind: Pod
        metadata: {name: db-0, namespace: apps, labels: {app: db}}
        spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]}
        status: {phase: Pending}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0, namespace: apps}, spec: {volumeName: pv-1, accessModes: [ReadWriteOnce]}}
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: pv-1}
        spec: {nodeAffinity: {required: {nodeSelectorTerms: [&onA {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}}
      - {apiVersion: v1, kind: Node, metadata: {name: b}}
    expect: stuck
    waits: [statefulset/db waits for pod/db-0, pod/db-0 waits for pvc/data-db-0, pvc/data-db-0 waits for pv/pv-1, pv/pv-1 waits for node/a (missing)]
    plan: []
  - name: the node exists under a longer name
    like: a local volume on a deleted node
    objects: [{apiVersion: v1, kind: Node, metadata: {name: a.example.com, labels: {kubernetes.io/hostname: a}}}]
    expect: clear
  - name: the node does not answer
    like: the node exists under a longer name
    objects: [{kind: Node, metadata: {name: a.example.com}, status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, lastTransitionTime: "2026-01-01T10:00:00Z"}]}}]
    now: 2026-01-01T10:30:00Z
    expect: stuck
    waits: [statefulset/db waits for pod/db-0, pod/db-0 waits for pvc/data-db-0, pvc/data-db-0 waits for pv/pv-1, pv/pv-1 waits for node/a.example.com]
  - {name: it has only just stopped answering, like: the node does not answer, now: 2026-01-01T10:01:00Z, expect: clear}
  - name: the volume may be on another node too
    like: a local volume on a deleted node
    objects:
      - {kind: PersistentVolume, metadata: {name: pv-1}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [*onA, {matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}}}}
    expect: clear
  - name: a zone is no node
    like: a local volume on a deleted node
    objects:
      - {kind: PersistentVolume, metadata: {name: pv-1}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [z]}]}]}}}}
    expect: clear
  - name: a disk is still attached to a deleted node
    like: a zone is no node
    objects:
      - {kind: Pod, metadata: {name: db-0}, spec: {nodeName: b}}
      - {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: csi-1}, spec: {nodeName: a, source: {persistentVolumeName: pv-1}}, status: {attached: true}}
    expect: stuck
    waits:
      - statefulset/db waits for pod/db-0
      - pod/db-0 waits for pvc/data-db-0
      - pvc/data-db-0 waits for volumeattachment/csi-1
      - volumeattachment/csi-1 waits for node/a (missing)
    plan: []
  - {name: it is attached to a node that lives, like: a disk is still attached to a deleted node, objects: [{apiVersion: v1, kind: Node, metadata: {name: a}}], expect: clear}
  - name: it can be attached twice
    like: a disk is still attached to a deleted node
    objects: [{kind: PersistentVolumeClaim, metadata: {name: data-db-0}, spec: {accessModes: [ReadWriteMany]}}]
    expect: clear
  - {name: the pod runs, like: a disk is still attached to a deleted node, objects: [{kind: Pod, metadata: {name: db-0}, status: {phase: Running}}], expect: clear}
  - {name: nodes that cannot be read, like: a local volume on a deleted node, unreadable: [Node], expect: unconfirmed}
