# A chain of dependencies down to a missing repository, and two Kustomizations that depend on each other.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux}
spec: {dependsOn: [{name: crds}, {name: base}], sourceRef: {kind: GitRepository, name: fleet}}
status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady, message: dependency 'flux/base' is not ready}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: crds, namespace: flux}
spec: {suspend: true}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: base, namespace: flux}
spec: {wait: true, sourceRef: {kind: GitRepository, name: fleet}}
status:
  inventory: {entries: [{id: shop_db_helm.toolkit.fluxcd.io_HelmRelease, v: v2}]}
  conditions:
    - {type: Ready, status: "False", reason: HealthCheckFailed, message: "timeout waiting for: [HelmRelease/shop/db status: 'InProgress']"}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet, namespace: flux}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: shop}
spec: {chart: {spec: {chart: db, sourceRef: {kind: HelmRepository, name: charts, namespace: flux}}}}
status:
  helmChart: flux/shop-db
  conditions: [{type: Ready, status: "False", reason: SourceNotReady, message: HelmChart 'flux/shop-db' is not ready}]
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: shop-db, namespace: flux}
spec: {sourceRef: {kind: HelmRepository, name: charts}}
status: {conditions: [{type: Ready, status: "False", reason: SourceUnavailable, message: 'failed to get source: "charts" not found'}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: other, namespace: flux}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: hen, namespace: flux}
spec: {dependsOn: [{name: egg}]}
status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: egg, namespace: flux}
spec: {dependsOn: [{name: hen}]}
status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady}]}
