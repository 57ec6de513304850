{{- define "binsync.labels" -}}
app.kubernetes.io/name: binsync
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The next three take a list of the chart's context and a job. */}}
{{- define "binsync.jobLabels" -}}
{{ include "binsync.labels" (first .) }}
app.kubernetes.io/component: {{ (last .).name | quote }}
{{- end }}

{{- define "binsync.jobName" -}}
{{- $name := printf "%s-%s" (first .).Release.Name (last .).name }}
{{- if gt (len $name) 52 }}{{ fail (printf "%s is longer than the 52 characters of a StatefulSet's name" $name) }}{{ end }}
{{- $name }}
{{- end }}

{{- define "binsync.metadata" -}}
metadata:
  name: {{ include "binsync.jobName" . }}
  labels: {{- include "binsync.jobLabels" . | nindent 4 }}
{{- end }}
