package proxy

import (
	_ "embed"
	"strings"

	"github.com/vigil/vigil/internal/sandbox"
)

//go:embed node.cjs
var nodeScript string

// Extras returns what makes a command's programs use the session: the usual proxy variables,
// the placeholders of its keys and, if it has any, the certificates to trust.
func (s *Session) Extras() *sandbox.Extras {
	extras := &sandbox.Extras{
		Env: []string{"NODE_USE_ENV_PROXY=1"},
		Files: []sandbox.ExtraFile{{Name: ".proxy.cjs", Content: nodeScript,
			Env: []string{`NODE_OPTIONS=--require "$TMPDIR/.proxy.cjs"`}}},
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY"} {
		extras.Env = append(extras.Env, name+"="+s.URL(), strings.ToLower(name)+"="+s.URL())
	}
	for _, k := range s.keys {
		extras.Env = append(extras.Env, k.Name+"="+k.Placeholder)
	}
	if s.hooks.Inspect != nil { // Each install would post its list of packages, which is no download.
		extras.Env = append(extras.Env, "npm_config_audit=false")
	}
	if s.authority == nil {
		return extras
	}
	bundle := sandbox.ExtraFile{Name: ".certificates.crt", Content: s.authority.bundle}
	for _, name := range []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT",
		"HTTPLIB2_CA_CERTS", "NODE_EXTRA_CA_CERTS", "npm_config_cafile", "DENO_CERT",
		"CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
	} {
		bundle.Env = append(bundle.Env, name+"=$TMPDIR/"+bundle.Name)
	}
	extras.Files = append(extras.Files, bundle, sandbox.ExtraFile{ // With GnuTLS, wget reads none of those variables.
		Name: ".wgetrc", Content: "ca_certificate = $TMPDIR/" + bundle.Name + "\n",
		Env: []string{"SYSTEM_WGETRC=$TMPDIR/.wgetrc"},
	})
	return extras
}
