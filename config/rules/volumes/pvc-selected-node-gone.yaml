apiVersion: unwedge.io/v1
kind: Rule
name: pvc-selected-node-gone
summary: A Pending claim is to be provisioned on a node that no longer exists.
subject: [PersistentVolumeClaim]
suspect: >
  self.?status.phase.orValue('Pending') == 'Pending' && self.?spec.volumeName.orValue('') == '' &&
  self.annotation('volume.kubernetes.io/selected-node') != '' && !self.isDeleting()
let:
  selected: self.annotation('volume.kubernetes.io/selected-node')
  node: {list: [Node], name: selected}
stuck: size(node) == 0
for: 2m
since: self.metadata.?creationTimestamp.orValue('')
progress: selected
waits:
  - who: self
    for: {missing: "${selected}", kind: Node, namespace: "''"}
    because: the scheduler chose that node for its volume, and does not choose again
fix:
  # A provisioner does the same when it gives up on a node, and an unbound claim has no data.
  - say: remove the choice of node ${selected}, so that the scheduler chooses again
    safe: true
    patch: {path: 'metadata.annotations["volume.kubernetes.io/selected-node"]', remove: true}
    commit: Do not commit this; remove the annotation volume.kubernetes.io/selected-node from ${self} by hand.
    within: 2m
manual: Remove the annotation volume.kubernetes.io/selected-node from ${self}.
advice: The node went between scheduling and provisioning. Upgrade the CSI driver's provisioner if this happens often.
tests:
  - name: the node was deleted
    objects:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: apps, annotations: {volume.kubernetes.io/selected-node: a}}
        status: {phase: Pending}
      - {apiVersion: v1, kind: Node, metadata: {name: b}}
    expect: stuck
    waits: [pvc/data waits for node/a (missing)]
    plan: [{safe: true, writes: ['patch pvc/data: metadata.annotations["volume.kubernetes.io/selected-node"] removed']}]
  - {name: the node exists, like: the node was deleted, objects: [{apiVersion: v1, kind: Node, metadata: {name: a}}], expect: clear}
  - name: a bound claim
    like: the node was deleted
    objects: [{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: pv-1}, status: {phase: Bound}}]
    expect: clear
  - name: a claim that is being bound
    like: the node was deleted
    objects: [{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: pv-1}}]
    expect: clear
  - {name: nodes that cannot be read, like: the node was deleted, unreadable: [Node], expect: unconfirmed}
  - name: the scheduler has chosen again
    like: the node was deleted
    objects: [{kind: PersistentVolumeClaim, metadata: {name: data, annotations: {volume.kubernetes.io/selected-node: b}}}]
    expect: healed
