package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
)

// ambient are the variables that decide which programs are found and how the network is reached.
var ambient = []string{"PATH", "LANG", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}

// environmentFile holds keys, so it lies where no grant reaches. A unit or a plist is readable to many.
func environmentFile(home config.Home) string { return filepath.Join(home.State(), "service-env.json") }

func savedEnvironment(home config.Home) (saved map[string]string, err error) {
	data, err := os.ReadFile(environmentFile(home))
	if err == nil && json.Unmarshal(data, &saved) != nil { // Its error may quote a key.
		err = fmt.Errorf("%s is not a JSON object of texts; delete it, and run `vigil service install`",
			environmentFile(home))
	}
	return saved, err
}

// LoadEnvironment sets the variables that Install saved.
func LoadEnvironment(home config.Home) error {
	saved, err := savedEnvironment(home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for name, value := range saved {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// Outdated lists the config's variables that an installed service lacks, or has with another value than this process.
func Outdated(cfg *config.Config) ([]string, error) {
	saved, err := savedEnvironment(cfg.Home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	names, err := variables(cfg)
	return slices.DeleteFunc(names, func(name string) bool { return saved[name] == os.Getenv(name) }), err
}

// variables lists the environment variables that the service needs: those that the config names, the providers' usual
// keys that it relies on, and the settings for exporting traces.
func variables(cfg *config.Config) (names []string, err error) {
	data, err := os.ReadFile(cfg.Home.ConfigFile())
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	names = config.VariablesIn(string(text))
	for _, model := range cfg.Models {
		if known, _ := config.PresetOf(model.Provider); model.APIKey == strings.TrimSpace(os.Getenv(known.KeyEnv)) {
			names = append(names, known.KeyEnv)
		}
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, set := os.LookupEnv(name)
		return !set
	}), err
}

// saveEnvironment returns the names of the config's variables.
func saveEnvironment(cfg *config.Config) ([]string, error) {
	names, err := variables(cfg)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, name := range slices.Concat(names, ambient) {
		if value, set := os.LookupEnv(name); set {
			values[name] = value
		}
	}
	data, err := json.MarshalIndent(values, "", "  ")
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cfg.Home.State(), 0o700); err != nil {
		return nil, err
	}
	return names, disk.WritePrivate(environmentFile(cfg.Home), append(data, '\n'))
}
