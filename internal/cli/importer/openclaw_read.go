package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/subosito/gotenv"
)

const (
	maxIncludeDepth = 10
	maxIncludes     = 1000
)

func (s *openClaw) read(file string) error {
	document, err := new(includer).read(file, 0)
	if err != nil {
		return err
	}
	root, ok := document.(object)
	if !ok {
		return fmt.Errorf("%s is not a JSON object, so it is not OpenClaw's config", file)
	}
	s.readEnv(root["env"])
	variable := regexp.MustCompile(`\$?\$\{[A-Z_][A-Z0-9_]*(:-[^}]*)?\}`)
	s.expand(root, variable)
	s.unreadProviders = each(dropUnreadable[openProvider](s.Plan, "provider", lookup(root, "models", "providers")),
		strings.ToLower)
	dropUnreadable[modelAlias](s.Plan, "the alias of model", lookup(root, "agents", "defaults", "models"))
	dropUnreadable[mcpServer](s.Plan, "MCP server", lookup(root, "mcp", "servers"))
	dropUnreadable[openPlugin](s.Plan, "plugin", lookup(root, "plugins", "entries"))
	dropUnreadable[secretProvider](s.Plan, "the source of secrets", lookup(root, "secrets", "providers"))
	if err := s.decodeSettings("", root, &s.openConfig); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// includer reads a file, and the files that its "$include" keys name.
type includer struct{ files int }

func (in *includer) read(file string, depth int) (any, error) {
	in.files++
	if depth > maxIncludeDepth || in.files > maxIncludes {
		return nil, fmt.Errorf("%s: $include nests more than %d deep or names more than %d files; "+
			"look for a file that includes itself", file, maxIncludeDepth, maxIncludes)
	}
	document, err := readJSON(file)
	if err != nil {
		return nil, err
	}
	return in.resolve(document, file, depth)
}

func (in *includer) resolve(value any, file string, depth int) (_ any, err error) {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i], err = in.resolve(value[i], file, depth)
			if err != nil {
				return nil, err
			}
		}
	case object:
		var names []string
		if _, err := decode(value["$include"], &names); err != nil {
			return nil, fmt.Errorf("%s: $include must be a path or a list of paths", file)
		}
		delete(value, "$include")
		for key := range value {
			value[key], err = in.resolve(value[key], file, depth)
			if err != nil {
				return nil, err
			}
		}
		var included any
		for _, name := range names {
			next, err := in.read(locate("", filepath.Dir(file), name), depth+1)
			if err != nil {
				return nil, err
			}
			included = merge(included, next)
		}
		if len(names) > 0 && len(value) == 0 {
			return included, nil
		}
		return override(included, value), nil
	}
	return value, nil
}

// override is merge, except that a list replaces the one below it, so that a sibling key wins outright.
func override(base, over any) any {
	merged, baseIsObject := base.(object)
	keys, overIsObject := over.(object)
	if !baseIsObject || !overIsObject {
		return over
	}
	for key, value := range keys {
		merged[key] = override(merged[key], value)
	}
	return merged
}

// readEnv takes the config's own variables, and over them those of .env.
func (s *openClaw) readEnv(block any) {
	own, _ := block.(object)
	nested, _ := own["vars"].(object)
	for _, variables := range []object{nested, own} {
		for name, value := range variables {
			if text, ok := value.(string); ok {
				s.env[name] = text
			}
		}
	}
	name := filepath.Join(s.Source, ".env")
	data, err := readText(name)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	fromFile, parseErr := gotenv.StrictParse(bytes.NewReader(data))
	if err != nil || parseErr != nil { // which is not shown, because it may quote a key
		s.leave("the end of "+name, "it cannot be read as KEY=value lines")
	}
	maps.Copy(s.env, fromFile)
}

func (s *openClaw) getenv(name string) string { return cmp.Or(os.Getenv(name), s.env[name]) }

// expand replaces the variables in every text. Lists and objects change in place.
func (s *openClaw) expand(value any, variable *regexp.Regexp) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = s.expand(value[i], variable)
		}
	case object:
		for key := range value {
			value[key] = s.expand(value[key], variable)
		}
	case string:
		return variable.ReplaceAllStringFunc(value, func(match string) string {
			if strings.HasPrefix(match, "$$") {
				return match[1:]
			}
			name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
			if s.getenv(name) == "" && !hasFallback {
				s.leave("the variable "+name, "it is not set; set it and import again")
			}
			return cmp.Or(s.getenv(name), fallback)
		})
	}
	return value
}

// secret resolves text, or a reference to a variable or a file. It runs no program.
func (s *openClaw) secret(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	var ref struct{ Source, Provider, ID string }
	if _, err := decode(value, &ref); err != nil || ref.Source != "env" && ref.Source != "file" {
		s.leave("the secret "+ref.ID, "only secrets in variables and files are read; add it to config.json")
		return ""
	}
	if ref.Source == "env" {
		return s.getenv(ref.ID)
	}
	provider := s.Secrets.Providers[ref.Provider]
	data, err := readText(locate(s.user, s.Source, provider.Path))
	if err == nil && provider.Mode == "singleValue" {
		return strings.TrimSpace(string(data))
	}
	found, _ := parseJSON(provider.Path, data)
	for key := range strings.SplitSeq(strings.TrimPrefix(ref.ID, "/"), "/") { // the id is a JSON pointer
		parent, _ := found.(object)
		found = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
	}
	text, ok := found.(string)
	if !ok {
		s.leave("the secret "+ref.ID, "it was not found in %s", provider.Path)
	}
	return text
}
