# Checked against helm-controller 1.6.3. The reset annotation exists from 0.37 (Flux 2.2).
apiVersion: unwedge.io/v1
kind: Rule
name: flux-retries-exhausted
summary: Flux has used up a HelmRelease's retries, and will not try again although the cause may be gone.
subject: [HelmRelease.helm.toolkit.fluxcd.io]
suspect: >
  self.condition('Stalled').status == 'True' && self.condition('Stalled').reason == 'RetriesExceeded' &&
  !self.isDeleting()
let:
  failure: >
    [self.condition('Released'), self.condition('Ready'), self.condition('Stalled')]
      .filter(c, c.message != '' && (c.status != 'True' || c.type == 'Stalled')).map(c, ' (' + c.message + ')')[?0].orValue('')
  destroys: >
    self.?spec.upgrade.remediation.strategy.orValue('') == 'uninstall' || self.?spec.upgrade.force.orValue(false)
for: 10m
since: self.condition('Stalled').lastTransitionTime
progress: self.metadata.?generation.orValue(0)
waits:
  - who: self
    for: {missing: a reset of its retries}
    because: Flux tries again only for a new spec, chart or values${failure}
fix:
  - say: reset the failure counts, so that Flux tries the release again
    safe: "!destroys"
    warn: "${destroys ? 'This release upgrades by force, or is uninstalled when an upgrade fails: one more try can replace or delete its objects.' : ''}"
    touch:
      # Flux resets only when both hold the same value.
      annotations: [reconcile.fluxcd.io/resetAt, reconcile.fluxcd.io/requestedAt]
    within: 20m # a few tries, at Helm's five minutes each
healed: self.isReady()
manual: >
  Remove the cause${failure}, then run
  `flux reconcile helmrelease ${self.metadata.name} -n ${self.metadata.namespace} --reset`.
advice: >
  A reset helps only if the cause has passed. To have Flux go on trying, raise spec.install.remediation.retries and
  spec.upgrade.remediation.retries (-1 is no limit).
tests:
  - name: the retries are used up
    objects:
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: shop, namespace: apps, generation: 2}
        status:
          conditions:
            - {type: Stalled, status: "True", reason: RetriesExceeded, message: Failed to upgrade after 4 attempt(s)}
            - {type: Ready, status: "False", reason: RollbackSucceeded, message: Helm rollback succeeded}
            - {type: Released, status: "False", reason: UpgradeFailed, message: context deadline exceeded}
    expect: stuck
    waits: [helmrelease/shop waits for a reset of its retries]
    plan: [{safe: true, writes: [touch helmrelease/shop]}]
  - name: the condition alone is enough
    like: the retries are used up
    objects: [{kind: HelmRelease, metadata: {name: shop}, status: {conditions: [{type: Stalled, status: "True", reason: RetriesExceeded}]}}]
    expect: stuck
  - name: a try that can uninstall needs approval
    like: the retries are used up
    objects: [{kind: HelmRelease, metadata: {name: shop}, spec: {upgrade: {remediation: {strategy: uninstall}}}}]
    expect: stuck
    plan: [{safe: false, writes: [touch helmrelease/shop]}]
  - name: a forced upgrade needs approval
    like: the retries are used up
    objects: [{kind: HelmRelease, metadata: {name: shop}, spec: {upgrade: {force: true}}}]
    expect: stuck
    plan: [{safe: false, writes: [touch helmrelease/shop]}]
  - name: it is suspended
    like: the retries are used up
    objects: [{kind: HelmRelease, metadata: {name: shop}, spec: {suspend: true}}]
    expect: clear
  - name: it is being deleted
    like: the retries are used up
    objects: [{kind: HelmRelease, metadata: {name: shop, deletionTimestamp: "2026-01-01T00:00:00Z"}}]
    expect: clear
  - name: it is stalled for a reason that no retry helps
    like: the retries are used up
    objects: [{kind: HelmRelease, metadata: {name: shop}, status: {conditions: [{type: Stalled, status: "True", reason: MissingRollbackTarget}]}}]
    expect: clear
  - name: Flux still retries
    like: the retries are used up
    objects:
      - kind: HelmRelease
        metadata: {name: shop}
        status: {conditions: [{type: Reconciling, status: "True", reason: ProgressingWithRetry}, {type: Ready, status: "False", reason: UpgradeFailed}]}
    expect: clear
  - name: the next try worked
    like: the retries are used up
    objects: [{kind: HelmRelease, metadata: {name: shop}, status: {conditions: [{type: Ready, status: "True", reason: UpgradeSucceeded}]}}]
    expect: healed
