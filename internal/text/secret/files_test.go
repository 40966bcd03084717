package secret

import (
	"strings"
	"testing"
)

const dotEnv = `DEBUG=true
DB_HOST=localhost
AUTH_HOST=login.example.com
TOKEN_TTL=36000000
DB_USER=postgres
DB_PASSWORD=postgres
export API_KEY="sk-live-4f9a"
STRIPE=rk4Hq81LmZx72PbVn05TcW3e # live
DATABASE_URL=postgres://app:s3cr3t-pw@localhost/app
`

const keyFile = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIAaaaaaaaaaa\nbbbbbbbbbb3K2VwBCIEI==\n" +
	"-----END PRIVATE KEY-----\n"

func learned(text string) *Masker {
	m := &Masker{}
	m.Learn(".env", "1", func() string { return text })
	return m
}

func TestOnlyTheSecretsOfAFileAreMasked(t *testing.T) {
	m := learned(dotEnv)
	want := strings.NewReplacer("PASSWORD=postgres", "PASSWORD=[secret]", "sk-live-4f9a", Placeholder,
		"rk4Hq81LmZx72PbVn05TcW3e", Placeholder, "s3cr3t-pw", Placeholder).Replace(dotEnv)
	if got := m.Mask(dotEnv); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	const talk = "It is true that postgres runs on localhost, with sk-live-4f9a."
	if got := m.Mask(talk); got != strings.Replace(talk, "sk-live-4f9a", Placeholder, 1) {
		t.Errorf("got %q", got)
	}
}

func TestAMaskedFileIsWrittenBackWhole(t *testing.T) {
	for _, text := range []string{dotEnv, keyFile} {
		m := learned(text)
		masked := m.Mask(text)
		got, err := m.Restore(text, masked+"MORE=1\n")
		if masked == text || err != nil || got != text+"MORE=1\n" {
			t.Errorf("%q was masked as %q, and restored as %q: %v", text, masked, got, err)
		}
	}
	m := learned(keyFile)
	if _, err := m.Restore(keyFile, strings.Replace(m.Mask(keyFile), Placeholder+"\n", "", 1)); err == nil {
		t.Error("a key that had lost a line was restored")
	}
}

func TestFilesOfSecretsAreKnownByName(t *testing.T) {
	for name, want := range map[string]bool{
		"a/.env": true, ".env.local": true, "prod.env": true, "id_ed25519": true, "tls.key": true,
		".env.example": false, "id_rsa.pub": false, "environment.md": false,
	} {
		if IsSecretFile(name) != want {
			t.Errorf("IsSecretFile(%q) is not %v", name, want)
		}
	}
}
