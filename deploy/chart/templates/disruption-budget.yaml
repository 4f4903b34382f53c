{{- if and .Values.disruptionBudget.enabled (semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "unwedge.metadata" (dict "root" .) }}
spec:
  maxUnavailable: {{ int .Values.disruptionBudget.maxUnavailable | default (max 1 .Values.replicas) }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "unwedge.selector" . | nindent 6 }}
{{- end }}
