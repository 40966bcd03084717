version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, modernize, nilnesserr, revive, unconvert, unparam, usestdlibvars, usetesting]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
