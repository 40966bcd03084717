package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/secret"
)

// Secrets lists every value that must stay out of logs, traces and messages: keys, tokens, passwords,
// calendar addresses, and those headers, variables, arguments and parts of URLs that look like one.
func (c *Config) Secrets() []string {
	var s secrets
	for _, m := range c.Models {
		s = append(s, m.APIKey)
		s.addURL(m.BaseURL)
		s.addNamed(m.Headers)
	}
	for _, channel := range c.AllChannels() {
		for _, field := range channel.Fields() {
			if field.Secret {
				s = append(s, *field.Value)
			}
			if field.URL {
				s.addURL(*field.Value)
			}
		}
	}
	s = append(s, c.Tools.Web.Search.APIKey, c.Transcription.APIKey, c.Speech.APIKey, c.Embeddings.APIKey)
	s.addURL(c.Tools.Web.Search.BaseURL)
	s.addURL(c.Embeddings.BaseURL)
	s.addURL(c.Transcription.BaseURL)
	s.addURL(c.Speech.BaseURL)
	for _, box := range c.Tools.Mail {
		s = append(s, box.Password, box.SMTP.Password, box.OAuth.ClientSecret)
	}
	for _, calendar := range c.Tools.Calendars {
		// The address is the password. A webcal one is fetched under another scheme.
		_, rest, _ := strings.Cut(calendar.URL, "://")
		s = append(s, calendar.URL, rest, calendar.Password, calendar.OAuth.ClientSecret)
		s.addURL(calendar.URL)
	}
	s = append(s, c.API.Key)
	for _, hook := range c.Webhooks.Hooks {
		s = append(s, hook.Secret)
	}
	for _, server := range c.MCPServers {
		s.addURL(server.URL)
		s.addNamed(server.Headers)
		s.addNamed(server.Env)
		s.addArgs(server.Args)
	}
	for _, key := range c.Credentials {
		s = append(s, key.Value)
	}
	slices.Sort(s)
	return slices.DeleteFunc(slices.Compact(s), func(secret string) bool { return secret == "" })
}

// Masker returns a new one that knows the Secrets. That of a nil Config knows none.
func (c *Config) Masker() *secret.Masker {
	masker := &secret.Masker{}
	if c != nil {
		masker.Add(c.Secrets()...)
	}
	return masker
}

type secrets []string

// add takes a value whose name says that it is secret, and the secret parts of any value that is a URL.
func (s *secrets) add(name, value string) {
	s.addURL(value)
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	if len(words) == 0 || slices.Contains([]string{"file", "path", "dir", "url"}, words[len(words)-1]) {
		return
	}
	if slices.ContainsFunc(words, secret.IsSecretWord) {
		_, credential, _ := strings.Cut(value, " ") // as in "Bearer …"
		*s = append(*s, value, credential)
	}
}

func (s *secrets) addNamed(values map[string]string) {
	for name, value := range values {
		s.add(name, value)
	}
}

// addArgs knows "--token=…", "--token …" and "Authorization: …".
func (s *secrets) addArgs(args []string) {
	flag := ""
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			s.add(flag, arg)
		}
		flag = ""
		if i := strings.IndexAny(arg, "=:"); i >= 0 {
			s.add(arg[:i], strings.TrimSpace(arg[i+1:]))
		} else if strings.HasPrefix(arg, "-") {
			flag = arg
		}
	}
}

func (s *secrets) addURL(address string) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return
	}
	password, _ := u.User.Password()
	*s = append(*s, password)
	for name, values := range u.Query() {
		s.add(name, values[0])
	}
}
