{{ include "unwedge.account" (dict "root" . "account" "unwedge" "prefix" (include "unwedge.prefix" .) "roles" (include "unwedge.rights" . | fromJson)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "unwedge.metadata" (dict "root" .) }}
rules:
  {{- range (.Files.Get "generated/rights.yaml" | fromYaml).ownNamespace }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "unwedge.metadata" (dict "root" .) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unwedge}
subjects:
  - {kind: ServiceAccount, name: unwedge, namespace: {{ quote .Release.Namespace }}}
