{{- range .Values.jobs }}
{{- $name := include "binsync.jobName" (list $ .) }}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "binsync.metadata" (list $ .) }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  # With OrderedReady, a halted pod would block the update that mends its config.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "binsync.jobLabels" (list $ .) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "binsync.jobLabels" (list $ .) | nindent 8 }}
      annotations:
        checksum/config: {{ print .config (toJson $.Values.secrets.env) | sha256sum | quote }}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      affinity: {{ toJson $.Values.affinity }}
      containers:
        - name: binsync
          image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [run, --json]
          envFrom:
            {{- with $.Values.secrets.existingEnv }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
            {{- if $.Values.secrets.env }}
            - secretRef: {name: {{ $.Release.Name }}-env}
            {{- end }}
          ports:
            - {name: http, containerPort: 9410}
          # /healthz answers 200 through a copy, a pause and a halt.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ .resources | default $.Values.resources | toJson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/binsync}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/binsync, readOnly: true}
            {{- if $.Values.secrets.files }}
            - {name: files, mountPath: /etc/binsync-secrets, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: config, configMap: {name: {{ $name }}}}
        {{- with $.Values.secrets.files }}
        - {name: files, secret: {secretName: {{ quote . }}}}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .storage | default $.Values.storage | quote }}}
{{- end }}
