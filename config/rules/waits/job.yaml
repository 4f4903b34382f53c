apiVersion: unwedge.io/v1
kind: Rule
name: waits-job
summary: A Job waits for pods that cannot run, and a failed one for a person.
subject: [Job.batch]
suspect: >
  !self.isDeleting() && self.condition('Complete').status != 'True' && !self.?status.completionTime.hasValue() &&
  (self.?status.active.hasValue() || self.?status.succeeded.orValue(0) < self.?spec.completions.orValue(1))
let:
  unready:
    list: [Pod]
    labels: self.?spec.selector.matchLabels.orValue({})
    where: >
      !it.isReady() && it.?status.phase.orValue('') != 'Succeeded' &&
      (it.ownedBy(self) || !has(it.metadata.ownerReferences) && it.label('job-name') == self.metadata.name)
  active: self.?status.active.orValue(0)
  failure: self.condition('Failed')
  isRunning: active > 0 && self.?status.ready.orValue(0) >= active
waits:
  - who: self
    through: "isRunning ? [] : unready.filter(p, !p.isFinished() || active == 0)"
    because: "${failure.status == 'True' ? 'it has failed: ' + failure.reason : 'it needs a pod that runs to its end'}"
  - when: failure.status == 'True'
    who: self
    otherwise: {missing: someone to run it again}
    because: "it has failed: ${failure.reason}: ${failure.message}"
  - when: active == 0 && (unknown(unready) || size(unready) == 0)
    who: self
    otherwise: {missing: a pod}
    because: none is active
  - when: active > 0 && self.status.?ready.orValue(active) < active && unknown(unready)
    who: self
    otherwise: {missing: its pods}
    because: ${self.status.ready} of ${active} are ready
tests:
  - name: its pod does not start
    objects:
      - {apiVersion: batch/v1, kind: Job, metadata: {name: dump, namespace: shop}, status: {active: 1, failed: 1}}
      - {apiVersion: v1, kind: Pod, metadata: {name: dump-a, namespace: shop, labels: {job-name: dump}}, status: {phase: Failed}}
      - {apiVersion: v1, kind: Pod, metadata: {name: dump-b, namespace: shop, labels: {job-name: dump}}, status: {phase: Pending}}
    expect: clear
    waits: [job/dump waits for pod/dump-b]
  - name: it runs
    like: its pod does not start
    objects: [{kind: Job, metadata: {name: dump}, status: {ready: 1}}]
    expect: clear
    waits: []
  - name: it completed after a failure
    like: its pod does not start
    objects: [{kind: Job, metadata: {name: dump}, status: {active: null, conditions: [{type: Complete, status: "True"}]}}]
    expect: clear
    waits: []
  - name: it has failed, and its pods are gone
    objects: [{apiVersion: batch/v1, kind: Job, metadata: {name: dump, namespace: shop}, status: {conditions: [{type: Failed, status: "True"}]}}]
    expect: clear
    waits: [job/dump waits for someone to run it again]
