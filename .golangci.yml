version: "2"

run:
  build-tags: [pausepoints]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck's job
        - G115 # binary formats narrow integers on purpose
        - G201 # identifiers cannot be parameters; they are quoted
        - G202
        - G204 # the programs that run are the user's own choice
        - G304 # and so are the files
        - G404 # jitter and seeded workloads are not secrets
        - G702 # the taint forms of G204 and G304
        - G703
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true
    revive:
      enable-default-rules: true
  exclusions:
    presets: [common-false-positives, std-error-handling]
    rules:
      - path: _test\.go|^e2e/
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/binsync/binsync]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
