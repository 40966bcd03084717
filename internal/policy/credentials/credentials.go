// Package credentials hands each run the keys of its grant, as placeholders that the proxy and web_fetch fill in.
package credentials

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/shell"
)

// Keyring holds the keys of one version of the config.
type Keyring struct {
	cfg   *config.Config
	proxy *proxy.Proxy
	// keys are sorted by name.
	keys proxy.Keys
}

// New opens no port. allowsHTTP says to which hosts a key may travel unencrypted.
func New(
	cfg *config.Config, db *store.Store, through *proxy.Proxy, allowsHTTP func(host string) bool,
) (*Keyring, error) {
	k := &Keyring{cfg: cfg, proxy: through}
	if len(cfg.Credentials) == 0 {
		return k, nil
	}
	salt, err := saltOf(db)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Credentials)) {
		c := cfg.Credentials[name]
		key := proxy.Key{Name: name, Placeholder: placeholder(salt, name), Value: c.Value, Header: c.Header}
		hosts, ports := c.Endpoints()
		for i, host := range hosts {
			key.Hosts = append(key.Hosts, proxy.Host{Name: host, Port: ports[i], AllowHTTP: allowsHTTP(host)})
		}
		if key.Roots, err = Roots(c); err != nil {
			return nil, fmt.Errorf("credentials.%s.ca_file: %w", name, err)
		}
		k.keys = append(k.keys, key)
	}
	return k, nil
}

// placeholder stays the same across restarts and new values, since programs save it in their settings.
// It cannot be guessed, or a stranger's text that a run passes on could have a key written into it.
func placeholder(salt, name string) string {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write([]byte(name))
	return fmt.Sprintf("vigil_key_%x", mac.Sum(nil)[:12])
}

func saltOf(db *store.Store) (salt string, err error) {
	if salt, err = store.CredentialSalt.Get(db.Reader); err != nil || salt != "" {
		return salt, err
	}
	salt = rand.Text()
	return salt, db.Write(func(tx *store.Tx) error { return store.CredentialSalt.Set(tx, salt) })
}

// Roots returns the system's certificates with those of a key's ca_file, or nil if it has none.
func Roots(c config.Credential) (*x509.CertPool, error) {
	if c.CAFile == "" {
		return nil, nil
	}
	data, err := os.ReadFile(c.CAFile)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no certificate; it has to be PEM text, with BEGIN CERTIFICATE", c.CAFile)
	}
	return pool, nil
}

// Keys returns those that a grant may use.
func (k *Keyring) Keys(grant sandbox.Grant) proxy.Keys {
	return slices.DeleteFunc(slices.Clone(k.keys), func(key proxy.Key) bool { return !grant.Credentials.Has(key.Name) })
}

// Network returns what the commands of a grant get.
func (k *Keyring) Network(grant sandbox.Grant) shell.Network {
	n := shell.Network{Proxy: k.proxy}
	for _, key := range k.Keys(grant) {
		if k.cfg.Credentials[key.Name].Plain {
			n.Env = append(n.Env, key.Name+"="+key.Value)
		} else {
			n.Keys = append(n.Keys, key)
		}
	}
	return n
}

// Feature tells a run's model which keys it has.
func (k *Keyring) Feature(_ context.Context, run *run.Builder) error {
	grant := run.As.Grant
	var list strings.Builder
	for _, key := range k.Keys(grant) {
		c := k.cfg.Credentials[key.Name]
		fmt.Fprintf(&list, "\n- $%s", key.Name)
		if len(c.Hosts) > 0 {
			list.WriteString(" for " + strings.Join(c.Hosts, ", "))
		}
		if c.Header != "" {
			list.WriteString(" (web_fetch sends it by itself)")
		}
	}
	if list.Len() > 0 && (grant.Tools.Has("exec") || grant.Tools.Has("web_fetch")) {
		run.Instruct("## Keys\nUse these variables in commands, or in web_fetch's url or headers. " +
			"You never see their values: " +
			"a vigil_key_… placeholder becomes the key on its way to these hosts." + list.String())
	}
	return nil
}
