{{- /* A template, since Helm never upgrades what is in crds/. */ -}}
{{- if .Values.installCRD }}
{{- $kept := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- merge (.Files.Get "generated/crd.yaml" | fromYaml) $kept | toYaml }}
{{- end }}
