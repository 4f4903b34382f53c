# A Subscription whose plan needs approval, and a Backup behind a Cluster that a failed Job holds up.
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: etcd, namespace: operators}
spec: {name: etcd, source: community, sourceNamespace: olm}
status:
  state: UpgradePending
  currentCSV: etcd.v2
  installPlanRef: {name: install-a}
  conditions: [{type: CatalogSourcesUnhealthy, status: "False"}, {type: InstallPlanPending, status: "True", reason: RequiresApproval}]
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: install-a, namespace: operators}
status: {phase: RequiresApproval}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: kafka, namespace: operators}
spec: {name: kafka, source: community, sourceNamespace: olm}
status: {state: AtLatestKnown, currentCSV: kafka.v1, conditions: [{type: CatalogSourcesUnhealthy, status: "False"}]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: kafka.v1, namespace: operators}
status: {phase: Succeeded, conditions: [{phase: Pending, reason: RequirementsUnknown}, {phase: Succeeded, reason: InstallSucceeded}]}
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: monday, namespace: db}
spec: {cluster: {name: pg}}
status: {phase: pending}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: pg, namespace: db}
status: {phase: Creating a new replica}
---
apiVersion: batch/v1
kind: Job
metadata: {name: pg-2-join, namespace: db, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg}]}
spec: {template: {spec: {containers: [{name: join}]}}}
status: {failed: 7, conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}
