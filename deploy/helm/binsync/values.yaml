# Build the image from deploy/docker/Dockerfile and push it to your registry.
image:
  repository: binsync
  tag: "" # the chart's appVersion by default
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One pod for each. `config` is a config file's text without name, state_dir
# and listen, which the chart sets. A job may have its own `resources` and
# `storage`. See example-values.yaml.
jobs: []

secrets:
  # Values for ${VAR} in the configs: from a Secret that exists, or given here.
  existingEnv: ""
  env: {}
  # A Secret with certificates and password files, mounted at /etc/binsync-secrets.
  files: ""

# The volume holds the checkpoint, and a spool as large as the largest transaction.
storage: 10Gi
storageClassName: ""

# These suit the default tuning.memory.
resources:
  requests: {cpu: 500m, memory: 256Mi}
  limits: {memory: 512Mi}

serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

nodeSelector: {}
tolerations: []
affinity: {}
