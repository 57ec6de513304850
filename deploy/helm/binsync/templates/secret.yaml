{{- with .Values.secrets.env }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-env
  labels: {{- include "binsync.labels" $ | nindent 4 }}
stringData:
  {{- range $name, $value := . }}
  {{ $name | quote }}: {{ $value | quote }}
  {{- end }}
{{- end }}
