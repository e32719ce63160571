version: "2"
run:
  build-tags:
    - apps
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      mode: restricted
  exclusions:
    presets:
      - std-error-handling
    paths:
      - node_modules
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
