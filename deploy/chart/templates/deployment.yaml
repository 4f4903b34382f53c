apiVersion: apps/v1
kind: Deployment
{{ include "unwedge.metadata" (dict "root" . "labels" (dict "app.kubernetes.io/version" .Chart.AppVersion)) }}
spec:
  replicas: {{ .Values.replicas }}
  # A replica goes only once its successor is ready, which one with a broken config never is.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "unwedge.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "unwedge.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" "9090" }}
        {{- mergeOverwrite (.Values.monitoring.serviceMonitor | ternary dict $scrape) (include "unwedge.podAnnotations" . | fromJson) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: unwedge
      containers:
        - {{ include "unwedge.container" . | indent 10 | trim }}
          args: [run, --config, /etc/unwedge/config.yaml]
          ports:
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "unwedge.selector" . | nindent 14 }}
      {{- include "unwedge.podSpec" . | nindent 6 }}
