version: "2"

run:
  relative-path-mode: gomod

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [mizzen.dev/mizzen]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - loggercheck
    - misspell
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    generated: strict
    rules:
      # Closing what was only read loses nothing. A file that was written needs its own check.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      # azcore's pipeline has read and closed each answer.
      - linters: [bodyclose]
        path: internal/external/azure/

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      allow-unused: true # with a warm cache, staticcheck can miss a deprecation that a directive covers
      require-explanation: true
      require-specific: true

    # The rows of the layout in docs/architecture.md, from the bottom up. Tests may import anything.
    depguard:
      rules:
        values:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/{api,config}/**"
          allow:
            - mizzen.dev/mizzen/api
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "types and values import nothing above them"}
        process:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/process/**"
          allow:
            - mizzen.dev/mizzen/api
            - mizzen.dev/mizzen/internal/process
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "imports point down the table in docs/architecture.md"}
        cue:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/cue/**"
          allow:
            - mizzen.dev/mizzen/api
            - mizzen.dev/mizzen/internal/cue
            - mizzen.dev/mizzen/internal/process
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "imports point down the table in docs/architecture.md"}
        plan:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/plan/**"
          allow:
            - mizzen.dev/mizzen/api
            - mizzen.dev/mizzen/internal/cue
            - mizzen.dev/mizzen/internal/kube/fields
            - mizzen.dev/mizzen/internal/kube/live
            - mizzen.dev/mizzen/internal/plan
            - mizzen.dev/mizzen/internal/store/codec
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "imports point down the table in docs/architecture.md"}
        pure:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/{cue,plan,kube/fields,kube/live,kube/manifests,store/codec}/**"
            - "!${base-path}/internal/cue/evalpool/**"
          allow:
            - k8s.io/client-go/util/jsonpath
            - k8s.io/client-go/util/workqueue
          deny:
            - {pkg: k8s.io/client-go, desc: "a pure package has no client; take the data as an argument"}
            - {pkg: sigs.k8s.io/controller-runtime, desc: "a pure package has no client; take the data as an argument"}
            - {pkg: helm.sh/helm, desc: "a pure package has no client; take the data as an argument"}
            - {pkg: net/http, desc: "a pure package has no client; take the data as an argument"}
            - {pkg: os/exec, desc: "a pure package has no client; take the data as an argument"}
            - {pkg: mizzen.dev/mizzen/internal/cue/evalpool, desc: "a pure package has no client; take the data as an argument"}
        kube-and-store:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/{kube,store}/**"
          allow:
            - mizzen.dev/mizzen/api
            - mizzen.dev/mizzen/internal/cue
            - mizzen.dev/mizzen/internal/kube
            - mizzen.dev/mizzen/internal/plan
            - mizzen.dev/mizzen/internal/process
            - mizzen.dev/mizzen/internal/store
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "imports point down the table in docs/architecture.md"}
        extensions:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/{external,lifecycle,operator}/**"
          allow:
            - mizzen.dev/mizzen/api
            - mizzen.dev/mizzen/internal/cue
            - mizzen.dev/mizzen/internal/external
            - mizzen.dev/mizzen/internal/kube
            - mizzen.dev/mizzen/internal/lifecycle
            - mizzen.dev/mizzen/internal/operator
            - mizzen.dev/mizzen/internal/plan
            - mizzen.dev/mizzen/internal/process
            - mizzen.dev/mizzen/internal/store
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "imports point down the table in docs/architecture.md"}
        deliver:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/deliver/**"
          allow:
            - mizzen.dev/mizzen/api
            - mizzen.dev/mizzen/internal/cue
            - mizzen.dev/mizzen/internal/deliver
            - mizzen.dev/mizzen/internal/external
            - mizzen.dev/mizzen/internal/kube
            - mizzen.dev/mizzen/internal/lifecycle
            - mizzen.dev/mizzen/internal/operator
            - mizzen.dev/mizzen/internal/plan
            - mizzen.dev/mizzen/internal/process
            - mizzen.dev/mizzen/internal/store
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "imports point down the table in docs/architecture.md"}
        controllers:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/{controller,webhook}/**"
          allow:
            - mizzen.dev/mizzen/api
            - mizzen.dev/mizzen/internal/cue
            - mizzen.dev/mizzen/internal/deliver
            - mizzen.dev/mizzen/internal/external
            - mizzen.dev/mizzen/internal/kube
            - mizzen.dev/mizzen/internal/lifecycle
            - mizzen.dev/mizzen/internal/operator
            - mizzen.dev/mizzen/internal/plan
            - mizzen.dev/mizzen/internal/process
            - mizzen.dev/mizzen/internal/store
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "imports point down the table in docs/architecture.md"}
        config:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/{cmd,definitions,hooks,internal}/**"
          deny:
            - {pkg: mizzen.dev/mizzen/config, desc: "only app and options touch config; take plain values"}
        main:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/cmd/**"
          allow:
            - mizzen.dev/mizzen/app
            - mizzen.dev/mizzen/internal/cli
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "a main package only calls the wiring"}
        product:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/{api,app,cmd,config,definitions,hooks,internal,options}/**"
          deny:
            - {pkg: mizzen.dev/mizzen/hack, desc: "the product does not depend on its tools"}
            - {pkg: mizzen.dev/mizzen/test, desc: "the product does not depend on its tests"}
        no-layer:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/**"
            - "!${base-path}/internal/{cli,controller,cue,deliver,external,kube,lifecycle,operator,plan,process,store,webhook}/**"
          deny:
            - {pkg: mizzen.dev/mizzen/, desc: "put this package into one of the folders that docs/architecture.md lists"}
