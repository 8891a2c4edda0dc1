version: "2"

run:
  tests: true
  build-tags: [e2e]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - gocheckcompilerdirectives
    - gocyclo
    - lll
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    # Leaves out unchecked errors of Close, Flush, Remove and printing.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
