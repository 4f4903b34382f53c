apiVersion: unwedge.io/v1
kind: Rule
name: controller-fight
summary: Two writers keep setting one field back and forth.
params:
  kinds: [] # such as [Deployment.apps, ConfigMap]
  changes: 4 # how often the field must have changed in the last hour, from 3 to 8
subject: params.kinds
# One version of an object shows no fight. The daemon looks at it only once a field has returned to an earlier value.
suspect: "!self.isDeleting() && !self.isKind('Lease.coordination.k8s.io')"
track: self
let:
  changes: history.filter(h, has(h.value.field))
  fields: changes.map(h, h.value.field).distinct().map(name, changes.filter(h, h.value.field == name))
  # It still goes on if it has not rested for longer than its last changes took.
  contested: >
    fields.filter(f,
      size(f) >= params.changes && size(f.map(h, h.value.to).distinct()) * 2 <= size(f) &&
      size(f.map(h, h.value.by).filter(by, by != '').distinct()) > 1 &&
      f[size(f) - 1].age <= 60 + f[0].age - f[size(f) - 1].age &&
      !f.exists(h, h.value.subresource == 'scale'))
  autoscalers:
    list: [HorizontalPodAutoscaler.autoscaling]
    optional: true
    where: it.spec.scaleTargetRef.kind == self.kind && it.spec.scaleTargetRef.name == self.metadata.name
  fights: contested.filter(f, f[0].value.field != 'spec.replicas' || size(autoscalers) == 0)
  # In a fixed order, so that the Incident does not change with each round.
  moves: >
    fights.flatMap(f, f.map(h, h.value)).filter(m, m.by != '').distinct()
      .sortBy(m, m.field + ' ' + m.by + ' ' + m.to)
stuck: size(fights) > 0
for: 5m
waits:
  - each: moves
    who: self
    for: {missing: "field manager ${it.by}"}
    because: "it keeps ${it.to == '' ? 'removing ' + it.field : 'setting ' + it.field + ' to ' + it.to}"
advice: >
  Give ${moves.map(m, m.field).distinct()} one owner among ${moves.map(m, m.by).distinct().sort()}: take the field out of
  the other's manifest, or have that one ignore it (ignoreDifferences in Argo CD, driftDetection.ignore in a HelmRelease).
tests:
  - name: two managers flip an image
    params: &kinds {kinds: [Deployment.apps, Lease.coordination.k8s.io]}
    objects: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: apps}}]
    history: &fight
      - &git {field: spec.image, to: '"a"', by: git, subresource: ""}
      - &bot {field: spec.image, to: '"b"', by: bot, subresource: ""}
      - *git
      - *bot
    expect: stuck
    waits: [deployment/web waits for field manager bot, deployment/web waits for field manager git]
    plan: []
  - {name: one version shows nothing, like: two managers flip an image, params: *kinds, expect: clear}
  - {name: a change that was taken back once, like: two managers flip an image, params: *kinds, history: [*git, *bot, *git], expect: clear}
  - name: one manager changes its mind
    like: two managers flip an image
    params: *kinds
    history: [*git, &again {field: spec.image, to: '"b"', by: git, subresource: ""}, *git, *again]
    expect: clear
  - name: two managers move it on
    like: two managers flip an image
    params: *kinds
    history: [*git, *bot, *git, {field: spec.image, to: '"c"', by: bot, subresource: ""}]
    expect: clear
  - name: two managers flip the replicas
    like: two managers flip an image
    params: *kinds
    history: &replicas
      - &two {field: spec.replicas, to: "2", by: git, subresource: ""}
      - &three {field: spec.replicas, to: "3", by: bot, subresource: ""}
      - *two
      - *three
    expect: stuck
  - name: one of them scales it
    like: two managers flip an image
    params: *kinds
    history: [*two, &scaled {field: spec.replicas, to: "3", by: keda, subresource: scale}, *two, *scaled]
    expect: clear
  - name: an autoscaler has the replicas
    like: two managers flip an image
    params: *kinds
    objects:
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: web, namespace: apps}
        spec: {scaleTargetRef: {kind: Deployment, name: web}}
    history: *replicas
    expect: clear
  - {name: but no other field, like: an autoscaler has the replicas, params: *kinds, history: *fight, expect: stuck}
  - name: a lease changes hands
    params: *kinds
    objects: [{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader, namespace: apps}}]
    history: *fight
    expect: clear
