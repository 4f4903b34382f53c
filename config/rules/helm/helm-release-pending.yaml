# Checked against Helm 3.19 and 4.2.
apiVersion: unwedge.io/v1
kind: Rule
name: helm-release-pending
summary: A Helm run died half-way, and its release refuses every further upgrade.
enabled: false # it needs the right to read Secrets, though it uses only their labels
subject: [Secret]
suspect: >
  self.label('owner') == 'helm' && !self.isDeleting() &&
  self.label('status') in ['pending-install', 'pending-upgrade', 'pending-rollback']
let:
  release: self.label('name')
  # Helm looks only at the last revision.
  later:
    list: [Secret]
    labels: "{'owner': 'helm', 'name': release}"
    where: it.label('version').matches('^[0-9]{1,9}$') && int(it.label('version')) > int(self.label('version'))
stuck: size(later) == 0
for: 30m # longer than the --timeout of a run that is still alive
since: self.metadata.?creationTimestamp.orValue('')
waits:
  - who: self
    for: {missing: the Helm run that began it}
    because: revision ${self.label('version')} of release ${release} is ${self.label('status')}, which Helm takes as a lock
advice: >
  Make sure that no Helm run or pipeline is still at work. Then run
  `helm ${self.label('status') == 'pending-install' ? 'uninstall' : 'rollback'} ${release} -n ${self.metadata.namespace}`${
  self.label('status') == 'pending-install' ? ', which deletes what the install has created,' : ''} and deploy again.
  Give the pipeline more time than Helm's --timeout.
tests:
  - name: an upgrade was cut off
    objects:
      - apiVersion: v1
        kind: Secret
        metadata: {name: sh.helm.release.v1.shop.v9, namespace: apps, labels: {owner: helm, name: shop, version: "9", status: pending-upgrade}}
      - apiVersion: v1
        kind: Secret
        metadata: {name: sh.helm.release.v1.shop.v8, namespace: apps, labels: {owner: helm, name: shop, version: "8", status: deployed}}
      - apiVersion: v1
        kind: Secret
        metadata: {name: sh.helm.release.v1.blog.v20, namespace: apps, labels: {owner: helm, name: blog, version: "20", status: deployed}}
    expect: stuck
    waits: [secret/sh.helm.release.v1.shop.v9 waits for the Helm run that began it]
    plan: []
  - name: an install was cut off
    like: an upgrade was cut off
    objects: [{kind: Secret, metadata: {name: sh.helm.release.v1.shop.v9, labels: {status: pending-install}}}]
    expect: stuck
  - name: a later revision has taken over
    like: an upgrade was cut off
    objects:
      - apiVersion: v1
        kind: Secret
        metadata: {name: sh.helm.release.v1.shop.v10, namespace: apps, labels: {owner: helm, name: shop, version: "10", status: deployed}}
    expect: clear
  - name: a failed revision locks nothing
    like: an upgrade was cut off
    objects: [{kind: Secret, metadata: {name: sh.helm.release.v1.shop.v9, labels: {status: failed}}}]
    expect: clear
  - name: the Secret is not Helm's
    like: an upgrade was cut off
    objects: [{kind: Secret, metadata: {name: sh.helm.release.v1.shop.v9, labels: {owner: someone}}}]
    expect: clear
