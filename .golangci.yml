version: "2"
run:
  timeout: 10m
linters:
  enable: [bodyclose, depguard, errorlint, lll, misspell, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars]
  settings:
    lll: {line-length: 120, tab-width: 4}
    depguard:
      rules:
        # Imports point down. From the bottom up, each rule keeps one layer from all the layers below it.
        below-model:
          files:
            - "!$test"
            - "${base-path}/api/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/model, desc: imports point down}
        below-call:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/model/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/call, desc: imports point down}
        below-render:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/{model,call}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/render, desc: imports point down}
        below-store:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/{model,call,render}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/store, desc: imports point down}
        below-provider:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/{model,call,render,store}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/provider, desc: imports point down}
        below-source:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/{model,call,render,store,provider}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/source, desc: imports point down}
        below-compose:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/{model,call,render,store,provider,source}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/compose, desc: imports point down}
        below-scheduler:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/{model,call,render,store,provider,source,compose}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/scheduler, desc: imports point down}
        below-workers:
          files:
            - "!$test"
            - "${base-path}/api/**"
            - "${base-path}/internal/{model,call,render,store,provider,source,compose,scheduler}/**"
          deny:
            - {pkg: daybreak.email/daybreak/workers, desc: imports point down}
        below-runners:
          files:
            - "!$test"
            - "${base-path}/{api,workers}/**"
            - "${base-path}/internal/{model,call,render,store,provider,source,compose,scheduler}/**"
          deny:
            - {pkg: daybreak.email/daybreak/controllers, desc: imports point down}
            - {pkg: daybreak.email/daybreak/internal/local, desc: imports point down}
        below-demo:
          files:
            - "!$test"
            - "${base-path}/{api,workers,controllers}/**"
            - "${base-path}/internal/{model,call,render,store,provider,source,compose,scheduler,local}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/demo, desc: imports point down}
        below-tools:
          files:
            - "!$test"
            - "${base-path}/{api,workers,controllers}/**"
            - "${base-path}/internal/{model,call,render,store,provider,source,compose,scheduler,local,demo}/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/tools, desc: imports point down}

        tests-only:
          files: ["!$test", "!${base-path}/test/**"]
          deny:
            - {pkg: daybreak.email/daybreak/test, desc: only tests may use the rigs}
        roles:
          files:
            - "!$test"
            - "${base-path}/workers/*/**"
          deny:
            - {pkg: daybreak.email/daybreak/workers/shard, desc: roles meet only through the broker}
            - {pkg: daybreak.email/daybreak/workers/generate, desc: roles meet only through the broker}
            - {pkg: daybreak.email/daybreak/workers/send, desc: roles meet only through the broker}
            - {pkg: daybreak.email/daybreak/workers/feedback, desc: roles meet only through the broker}
        dashboard:
          files:
            - "!$test"
            - "${base-path}/internal/tools/dashboard/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/demo, desc: the demo hands the dashboard what it shows}
            - {pkg: daybreak.email/daybreak/internal/tools/admin, desc: the dashboard changes nothing}
        broker:
          files:
            - "!$test"
            - "${base-path}/internal/store/broker/**"
          deny:
            - {pkg: daybreak.email/daybreak/internal/store, desc: the broker is only transport}
            - {pkg: daybreak.email/daybreak/internal/render, desc: the broker is only transport}
            - {pkg: daybreak.email/daybreak/internal/model/mail, desc: the broker is only transport}
            - {pkg: daybreak.email/daybreak/internal/model/outcome, desc: the broker is only transport}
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
    rules:
      - {linters: [lll], source: '^\s*// \+kubebuilder:'} # A marker must be on one line.
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [daybreak.email/daybreak]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
