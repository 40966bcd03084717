package config

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/tailscale/hujson"

	"github.com/vigil/vigil/internal/disk"
)

// Save writes c as the home's config.json, with the schema beside it for editors. It writes just what
// is set, and "${NAME}" as it stands, so pass a Config that you built: one from Load has its
// variables expanded and its defaults filled in. After a crash the file is the old one or the new one.
func Save(home Home, c *Config) error {
	data, err := Encode(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(home), 0o700); err != nil {
		return err
	}
	if err := disk.WritePrivate(filepath.Join(string(home), schemaFile), Schema()); err != nil {
		return err
	}
	return disk.WritePrivate(home.ConfigFile(), data)
}

// Encode returns what Save writes, so that Parse can check a Config before it is saved.
func Encode(c *Config) ([]byte, error) {
	var compact, tidy bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(struct {
		Schema string `json:"$schema"`
		*Config
	}{"./" + schemaFile, c}); err != nil {
		return nil, err
	}
	root, err := hujson.Parse(compact.Bytes())
	if err != nil {
		return nil, err
	}
	spellDurations(&root, reflect.TypeFor[Config]())
	err = json.Indent(&tidy, root.Pack(), "", "  ")
	return tidy.Bytes(), err
}

// spellDurations replaces the nanoseconds that encoding/json writes for a duration.
func spellDurations(v *hujson.Value, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := v.Value.(type) {
	case hujson.Literal:
		if t == durationType {
			v.Value = hujson.String(durationText(time.Duration(value.Int())))
		}
	case *hujson.Array:
		for i := range value.Elements {
			spellDurations(&value.Elements[i], t.Elem())
		}
	case *hujson.Object:
		for i := range value.Members {
			member := &value.Members[i]
			if t.Kind() == reflect.Map && t != channelsType {
				spellDurations(&member.Value, t.Elem())
				continue
			}
			keys, name := keysOf(t), member.Name.Value.(hujson.Literal).String()
			if k := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); k >= 0 {
				spellDurations(&member.Value, keys[k].typ)
			}
		}
	}
}
