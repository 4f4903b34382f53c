{{/* What the daemon's pods and the cleanup Job's pod share. */}}

{{/* Each file of the config folder, as path: text. */}}
{{- define "unwedge.files" -}}
{{- $config := deepCopy .Values.config }}
{{- range list "namespace" "listen" "ruleFiles" }}
  {{- if hasKey $config . }}{{ fail (printf "config.%s is set by the chart; remove it" .) }}{{ end }}
{{- end }}
{{- $_ := set $config "namespace" .Release.Namespace }}
{{- if .Values.readOnly }}
  {{- /* The daemon then shows its plans, and does not try what it may not do. */}}
  {{- $_ := merge $config (dict "rules" (dict "*" (dict "maxMode" "observe"))) }}
  {{- range $config.rules }}
    {{- if has .maxMode (list "ask" "fix") }}{{ $_ := set . "maxMode" "observe" }}{{ end }}
  {{- end }}
{{- end }}
{{- $files := dict }}
{{- range $name, $text := .Values.ruleFiles }}
  {{- $_ := set $files (printf "rules/%s.yaml" (trimSuffix ".yaml" $name)) $text }}
{{- end }}
{{- if $files }}{{ $_ := set $config "ruleFiles" (keys $files | sortAlpha) }}{{ end }}
{{- toJson (set $files "config.yaml" (printf "%s\n" (toYaml $config))) }}
{{- end }}

{{- define "unwedge.fileAnnotation" -}}
{{ if hasPrefix "rules/" . }}rules.{{ end }}unwedge.io/{{ base . }}
{{- end }}

{{/*
The files are annotations of the pod, not a ConfigMap. So a change starts a rollout, and while a broken
one stalls, the old ReplicaSet can still start pods with the config that worked.
*/}}
{{- define "unwedge.podAnnotations" -}}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- range $path, $text := include "unwedge.files" . | fromJson }}
  {{- $_ := set $annotations (include "unwedge.fileAnnotation" $path) $text }}
{{- end }}
{{- toJson $annotations }}
{{- end }}

{{- define "unwedge.podSpec" -}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
volumes:
  - name: config
    downwardAPI:
      items:
        {{- range $path, $_ := include "unwedge.files" . | fromJson }}
        - path: {{ $path }}
          fieldRef:
            fieldPath: metadata.annotations['{{ include "unwedge.fileAnnotation" $path }}']
        {{- end }}
  {{- with .Values.volumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- define "unwedge.container" -}}
name: unwedge
{{- with .Values.image }}
image: {{ print .repository (empty .digest | ternary ":" "@") (coalesce .digest .tag $.Chart.AppVersion) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- with .Values.env }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: config, mountPath: /etc/unwedge, readOnly: true}
  {{- with .Values.volumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
