version: "2"
run:
  build-tags: [goolm]
linters:
  default: standard
  enable: [bodyclose, errorlint, lll, misspell, modernize, nilnesserr, revive, unconvert, unparam, usestdlibvars, usetesting]
  settings:
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    presets: [std-error-handling]
    rules:
      # A struct tag or a directive cannot be wrapped.
      - linters: [lll]
        source: 'jsonschema:"|//nolint'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
