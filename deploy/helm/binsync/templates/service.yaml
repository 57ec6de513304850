{{- range .Values.jobs }}
---
apiVersion: v1
kind: Service
{{ include "binsync.metadata" (list $ .) }}
spec:
  clusterIP: None
  # A halted job is not ready, yet its metrics, page and /v1/mode must stay reachable.
  publishNotReadyAddresses: true
  selector: {{- include "binsync.jobLabels" (list $ .) | nindent 4 }}
  ports:
    - {name: http, port: 9410, targetPort: http}
{{- end }}
