{{- /*
Helm takes the daemon's rights as it stops it, so the daemon cannot release what it holds. This Job does.
It runs after the daemon is gone, so that nothing new can start, and a Job that fails keeps nothing installed.
*/ -}}
{{- if not .Values.readOnly }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- $labels := dict "app.kubernetes.io/name" "unwedge" "app.kubernetes.io/component" "cleanup" }}

{{- /* Of the daemon's writes, only those that a release can need. */}}
{{- $roles := include "unwedge.rights" . | fromJson }}
{{- range $name, $rules := omit $roles "read" }}
  {{- $kept := list }}
  {{- range $rules }}
    {{- if has "patch" .verbs }}{{ $kept = append $kept (set (deepCopy .) "verbs" (list "patch")) }}{{ end }}
    {{- if and (has "delete" .verbs) (has "pods" .resources) }}
      {{- $kept = append $kept (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "delete")) }}
    {{- end }}
  {{- end }}
  {{- $_ := set $roles $name $kept }}
{{- end }}
{{- $prefix := printf "%s-cleanup" (include "unwedge.prefix" .) }}
{{- include "unwedge.account" (dict "root" . "account" "unwedge-cleanup" "prefix" $prefix "roles" $roles "annotations" $hook) }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "unwedge.metadata" (dict "root" . "name" "unwedge-cleanup" "annotations" $hook) }}
spec:
  podSelector:
    matchLabels: {{- toYaml $labels | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress: {{ toJson .Values.networkPolicy.egress }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
{{ include "unwedge.metadata" (dict "root" . "name" "unwedge-cleanup" "annotations" (merge (dict "helm.sh/hook-weight" "1") $hook)) }}
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels: {{- merge (deepCopy $labels) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- include "unwedge.podAnnotations" . | nindent 8 }}
    spec:
      serviceAccountName: unwedge-cleanup
      restartPolicy: Never
      containers:
        - {{ include "unwedge.container" . | indent 10 | trim }}
          args: [cleanup, -A, --yes, --config, /etc/unwedge/config.yaml]
      {{- include "unwedge.podSpec" . | nindent 6 }}
{{- end }}
