version: "2"
run:
  timeout: 10m
linters:
  enable: [bodyclose, errorlint, misspell, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars]
  settings:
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
