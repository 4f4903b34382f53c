{{- $metadata := dict "root" . "labels" .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: v1
kind: Service
{{ include "unwedge.metadata" (dict "root" . "labels" (include "unwedge.selector" . | fromYaml)) }}
spec:
  clusterIP: None
  selector: {{- include "unwedge.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "unwedge.metadata" $metadata }}
spec:
  selector:
    matchLabels: {{- include "unwedge.selector" . | nindent 6 }}
  endpoints:
    # The label `namespace` is the stuck object's, and must not become the daemon's.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "unwedge.metadata" $metadata }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
{{- $labels := merge (deepCopy .Values.monitoring.labels) (dict "grafana_dashboard" "1") }}
{{ include "unwedge.metadata" (dict "root" . "name" "unwedge-dashboard" "labels" $labels) }}
data:
  unwedge.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
