{{- range .Values.jobs }}
---
apiVersion: v1
kind: ConfigMap
{{ include "binsync.metadata" (list $ .) }}
data:
  binsync.yaml: |
    name: {{ .name | quote }}
    state_dir: /var/lib/binsync
    listen: ":9410"
    {{- .config | nindent 4 }}
{{- end }}
