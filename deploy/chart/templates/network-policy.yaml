{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "unwedge.metadata" (dict "root" $) }}
spec:
  podSelector:
    matchLabels: {{- include "unwedge.selector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{protocol: TCP, port: metrics}]
      from: {{ toJson .metricsFrom }}
  egress: {{ toJson .egress }}
{{- end }}
{{- end }}
