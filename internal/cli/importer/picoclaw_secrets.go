package importer

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// picoSecurity is .security.yml, whose values override the config's.
type picoSecurity struct {
	ModelList   map[string]struct{ APIKeys []string }
	ChannelList map[string]struct{ Settings struct{ Token string } }
	Channels    map[string]struct{ Token string }
	Web         map[string]struct{ APIKeys []string }
}

func (s *picoSecurity) read(name string) error {
	data, err := readText(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var document object
	if err = yaml.Unmarshal(data, &document); err == nil {
		_, err = decode(document, s)
	}
	if err != nil { // which is not shown, because it may quote a key
		return fmt.Errorf("%s is not YAML of the shape that PicoClaw writes; check its indentation", name)
	}
	return nil
}

// secret returns the first real value, read from its file or decrypted if need be.
func (s *picoClaw) secret(values ...string) string {
	value := cmp.Or(slices.DeleteFunc(values, func(v string) bool { return v == "[NOT_HERE]" })...)
	if name, ok := strings.CutPrefix(value, "file://"); ok {
		data, err := fs.ReadFile(os.DirFS(s.dir), name)
		if err != nil {
			s.leave("a secret in a file", "%v", err)
		}
		return strings.TrimSpace(string(data))
	}
	if blob, ok := strings.CutPrefix(value, "enc://"); ok {
		keyFile := cmp.Or(os.Getenv("PICOCLAW_SSH_KEY_PATH"), filepath.Join(s.user, ".ssh", "picoclaw_ed25519.key"))
		plain, err := decrypt(blob, os.Getenv("PICOCLAW_KEY_PASSPHRASE"), keyFile)
		if err != nil {
			s.leave("encrypted secrets",
				"%v; set PICOCLAW_KEY_PASSPHRASE and PICOCLAW_SSH_KEY_PATH as for PicoClaw, and import again", err)
		}
		return string(plain)
	}
	return value
}

func decrypt(encoded, passphrase, keyFile string) ([]byte, error) {
	const saltSize = 16
	blob, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(blob) < saltSize {
		return nil, errors.New("one is damaged")
	}
	sshKey, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(sshKey)
	mac := hmac.New(sha256.New, digest[:])
	mac.Write([]byte(passphrase))
	key, err := hkdf.Key(sha256.New, mac.Sum(nil), blob[:saltSize], "picoclaw-credential-v1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block) // it takes the nonce from the front
	if err != nil {
		return nil, err
	}
	return gcm.Open(nil, nil, blob[saltSize:], nil)
}

// applyPicoEnvironment lets PICOCLAW_* variables override the settings that are imported, as they do in PicoClaw.
func applyPicoEnvironment(root object) {
	scalars := []string{
		"heartbeat.enabled", "heartbeat.interval", "agents.defaults.workspace", "agents.defaults.restrict_to_workspace",
		"agents.defaults.model_name", "agents.defaults.max_tool_iterations",
		"tools.exec.enable_deny_patterns", "tools.exec.timeout_seconds", "tools.exec.allow_remote",
		"tools.web.brave.enabled",
	}
	const tools = "exec web web_fetch cron mcp read_file write_file edit_file list_dir message spawn subagent"
	for tool := range strings.FieldsSeq(tools) {
		scalars = append(scalars, "tools."+tool+".enabled")
	}
	lists := []string{
		"tools.allow_read_paths", "tools.allow_write_paths", "tools.exec.custom_deny_patterns",
		"tools.web.brave.api_keys",
	}
	for _, path := range slices.Concat(scalars, lists) {
		text := os.Getenv("PICOCLAW_" + strings.ToUpper(strings.ReplaceAll(path, ".", "_")))
		if text == "" {
			continue
		}
		var value any = text
		if slices.Contains(lists, path) {
			value = strings.Split(text, ",")
		}
		for _, key := range slices.Backward(strings.Split(path, ".")) {
			value = object{key: value}
		}
		merge(root, value)
	}
}
