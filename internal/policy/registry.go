package policy

import (
	"net/http"
	"net/url"
	"regexp"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	// packageName is also the form of a version, and of a package's file.
	packageName    = `[\w.+!~-]{1,150}`
	maxPackagePath = 300

	gemPaths = `versions|(latest_|prerelease_)?specs\.4\.8\.gz|(info|gems|quick/Marshal\.4\.8)/` + packageName
)

func wholePath(pattern string) func() *regexp.Regexp { return lazy.Regexp(`^/(` + pattern + `)$`) }

// registries have the paths at which each serves packages. Go's module proxy is not among them, because it passes
// a request on to whichever host its path names.
var registries = map[string]func() *regexp.Regexp{
	"pypi.org":               wholePath(`simple/` + packageName + `/?|pypi(/` + packageName + `){1,2}/json`),
	"files.pythonhosted.org": wholePath(`packages(/[0-9a-f]{2,60}){3}/` + packageName),
	"registry.npmjs.org":     wholePath(`(@` + packageName + `/)?` + packageName + `(/-/` + packageName + `\.tgz)?`),
	"index.crates.io":        wholePath(`config\.json|([\w-]{1,2}/){1,2}` + packageName),
	"static.crates.io":       wholePath(`crates(/` + packageName + `){2}(/download)?`),
	"rubygems.org":           wholePath(gemPaths),
	"index.rubygems.org":     wholePath(gemPaths),
	"repo.maven.apache.org":  wholePath(`maven2(/` + packageName + `)+\.(pom|jar|xml|module|sha1|md5)`),
}

// packageManager matches the User-Agent of a registry's client.
var packageManager = lazy.Regexp(
	`(?i)^(pip|uv|poetry|pdm|npm|pnpm|yarn|bun|cargo|ruby|rubygems|bundler|apache-maven|gradle)\b`)

// isDownload reports whether a package manager asks a registry for a package's path, with no query and no body.
func isDownload(host string, to proxy.Destination) bool {
	paths := registries[host]
	link, err := url.Parse(to.URL)
	if paths == nil || err != nil || to.Method != http.MethodGet && to.Method != http.MethodHead {
		return false
	}
	bare := link.RawQuery == "" && link.User == nil && !to.HasBody && len(link.Path) <= maxPackagePath
	return bare && paths().MatchString(link.Path) && packageManager().MatchString(to.UserAgent)
}
