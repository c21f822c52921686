version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      # Imports go down the layers of docs/architecture.md. Each rule names one layer, and what lies above it.
      rules:
        suites:
          files: ["**/suites/**"]
          deny:
            - {pkg: github.com/spokeproof/spokeproof/cmd, desc: &up "imports go one way"}
            - {pkg: sigs.k8s.io/kind, desc: "specs do not know their provider"}
        spec-runner:
          files: ["**/framework/spec/**", "**/internal/suite/**", "!$test"]
          deny:
            - {pkg: github.com/spokeproof/spokeproof/cmd, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/suites, desc: *up}
        framework:
          files: ["**/framework/**", "**/internal/tenant/**", "**/internal/lane/**", "**/internal/controller/**", "!**/framework/spec/**", "!$test"]
          deny:
            - {pkg: github.com/onsi, desc: "libraries return errors; only specs assert"}
            - {pkg: github.com/spokeproof/spokeproof/cmd, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/suites, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/framework/spec, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/internal/suite, desc: *up}
        internal:
          files:
            - "**/internal/**"
            - "!**/cmd/**"
            - "!**/suites/**"
            - "!**/internal/{suite,tenant,lane,controller}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/spokeproof/spokeproof/framework/apis
            - github.com/spokeproof/spokeproof/framework/catalog
            - github.com/spokeproof/spokeproof/framework/diagnose/report
            - github.com/spokeproof/spokeproof/framework/standins
          deny:
            - {pkg: github.com/spokeproof/spokeproof/cmd, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/suites, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/framework, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/internal/suite, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/internal/tenant, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/internal/lane, desc: *up}
            - {pkg: github.com/spokeproof/spokeproof/internal/controller, desc: *up}
        shipped-libraries:
          files: ["**/fixes/**", "**/diagnose/**", "**/internal/{controller,rundeps,upstream,manifest}/**", "**/framework/standins/**", "!$test"]
          deny:
            - {pkg: github.com/onsi, desc: &light "users import this package without the test framework"}
            - {pkg: sigs.k8s.io/kind, desc: *light}
            - {pkg: github.com/spokeproof/spokeproof/framework/fleet, desc: *light}
            - {pkg: github.com/spokeproof/spokeproof/internal/fleet, desc: *light}
        plain-data:
          files: ["**/framework/apis/**", "**/framework/catalog/**", "**/framework/diagnose/report/**", "!$test"]
          list-mode: lax
          allow: [github.com/spokeproof/spokeproof$, github.com/spokeproof/spokeproof/framework/apis, github.com/spokeproof/spokeproof/internal/quote]
          deny:
            - {pkg: github.com/spokeproof/spokeproof, desc: "these packages are the bottom layer"}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB,context.Context"
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Kueue takes only the deprecated recorder. A nolint comment would count as unused whenever the result is cached.
      - {path: internal/fleet/integration/, linters: [staticcheck], text: GetEventRecorderFor}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/spokeproof/spokeproof]
