package secret

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	// MaxFile is how many bytes of a file are searched for secrets.
	MaxFile = 256 << 10
	// maxPerFile keeps one file from slowing down all masking.
	maxPerFile = 500
	// minOwn is the length from which a value of only letters, or only digits, is unlikely to occur by chance.
	minOwn = 16
)

var (
	secretFile = lazy.Regexp(`^(\.env([.-].+)?|.+\.(env|pem|key)|\.(envrc|netrc|npmrc|pypirc)|` +
		`\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|credentials|` +
		`(credentials|secrets?|token|client_secret.*|service.account.*)\.(json|ya?ml|toml))$`)
	exampleFile = lazy.Regexp(`\b(example|sample|template|dist)\b`)

	// assignment matches NAME=value, "name": "value" and .netrc's "password value".
	assignment = lazy.Regexp(`(?m)(?:([\w.-]+)["']?[ \t]*[=:][ \t]*|\b(password)[ \t]+)` +
		`(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{\[]\S*))`)
	urlPassword = lazy.Regexp(`(://[^\s/:@]*:)([^\s/]+)@`)
	privateKey  = lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)-----END`)
	// random matches what keys are made of, and plain a word or a number.
	random   = lazy.Regexp(`[A-Za-z0-9+_]{20}`)
	plain    = lazy.Regexp(`^([A-Za-z_ -]*|[0-9.]*)$`)
	nameWord = lazy.Regexp(`[A-Za-z]+`)

	ordinary = []string{"true", "false", "yes", "no", "on", "off", "none", "null", "0", "1", "localhost"}
)

// labelled is a secret that could be an everyday word, and so is masked only where it follows its label.
type labelled struct{ label, value string }

type fileSecrets struct {
	// version tells whether the file has changed since.
	version  string
	forms    []string
	labelled []labelled
}

// IsSecretFile reports whether a file is named as .env and key files are.
func IsSecretFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return secretFile().MatchString(name) && !exampleFile().MatchString(name)
}

// IsSecretWord reports whether a lower-case word in a name says that its value is a secret.
func IsSecretWord(word string) bool {
	endings := []string{
		"key", "keys", "token", "secret", "password", "passwd", "pass", "passphrase", "auth", "authorization",
		"cookie", "credential", "credentials",
	}
	return word == "pat" || word == "sig" ||
		slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(word, end) })
}

// Learn masks the secrets in a file, in place of those that it had before. It calls read only for a new version.
func (m *Masker) Learn(path, version string, read func() string) {
	m.mu.RLock()
	known := m.files[path].version == version
	m.mu.RUnlock()
	if known {
		return
	}
	found := secretsIn(read())
	found.version = version
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files == nil {
		m.files = map[string]fileSecrets{}
	}
	m.files[path] = found
	m.rebuild()
}

func secretsIn(text string) (found fileSecrets) {
	for _, key := range privateKey().FindAllStringSubmatch(text, maxPerFile) {
		// Tools show a file line by line. In JSON, a key's lines end in an escape.
		for line := range strings.FieldsSeq(strings.ReplaceAll(key[1], `\n`, "\n")) {
			if len(line) >= minLength {
				found.forms = append(found.forms, line)
			}
		}
	}
	whole := strings.TrimSpace(text)
	if !strings.ContainsAny(strings.TrimRight(whole, "="), "\n=:") && looksRandom(whole) {
		found.add("", whole)
	}
	for _, match := range urlPassword().FindAllStringSubmatch(text, maxPerFile) {
		found.add(match[1], match[2])
	}
	for _, match := range assignment().FindAllStringSubmatch(text, maxPerFile) {
		name, value := match[1]+match[2], match[3]+match[4]+match[5]
		isReference := strings.HasPrefix(value, "${") || strings.HasPrefix(value, "$(") ||
			strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "-----")
		if value == "" || isReference || slices.Contains(ordinary, strings.ToLower(value)) {
			continue
		}
		if namesSecret(name) || looksRandom(value) {
			found.add(match[0][:strings.LastIndex(match[0], value)], value)
		}
	}
	return found
}

func (f *fileSecrets) add(label, value string) {
	forms := Forms(value)
	if len(forms) == 0 || len(value) < minOwn && plain().MatchString(value) {
		f.labelled = append(f.labelled, labelled{label, value})
		return
	}
	f.forms = append(f.forms, forms...)
}

// namesSecret goes by the last word, so that TOKEN_TTL and AUTH_HOST are no secrets.
func namesSecret(name string) bool {
	words := nameWord().FindAllString(strings.ToLower(name), -1)
	return len(words) > 0 && (IsSecretWord(words[len(words)-1]) || words[len(words)-1] == "pwd")
}

func looksRandom(value string) bool {
	part := random().FindString(value)
	return strings.ContainsAny(part, "0123456789") && !plain().MatchString(part) && !strings.Contains(value, " ")
}
