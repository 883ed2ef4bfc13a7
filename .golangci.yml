version: "2"
run:
  timeout: 10m
linters:
  enable: [bodyclose, errorlint, misspell, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars]
  settings:
    staticcheck:
      # QF1008 would drop the embedded field from chunk.Key.String(), which says what is printed.
      checks: [all, -ST1000, -ST1003, -QF1008]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [daybreak.email/daybreak]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
