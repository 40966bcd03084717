package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-viper/mapstructure/v2"
	"github.com/titanous/json5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/config"
)

const (
	maxDocument = 8 << 20
	// maxBrackets bounds how deep the parser can recurse.
	maxBrackets = 100_000
)

// object is a JSON object between parsing and decoding, while includes, variables and overrides apply.
type object = map[string]any

func readText(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)),
		maxDocument+1))
	if err == nil && len(data) > maxDocument {
		return nil, fmt.Errorf("%s is larger than 8 MiB, which is too much for a file of its kind", name)
	}
	return data, err
}

func readJSON(name string) (any, error) {
	data, err := readText(name)
	if err != nil {
		return nil, err
	}
	return parseJSON(name, data)
}

// parseJSON reads JSON5, and so JSON. Numbers keep their digits.
func parseJSON(name string, data []byte) (value any, err error) {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("%s has more than %d lists and objects, which is too many for a file of its kind", name,
			maxBrackets)
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s: its encoding is not UTF-8; save it as UTF-8 and import again", name)
	}
	decoder := json5.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	switch err = decoder.Decode(&value); {
	case err == nil:
		return value, nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("it is empty or cut short")
	}
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		name = fmt.Sprintf("%s: line %d", name, 1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")))
	}
	return nil, fmt.Errorf("%s: %w; correct the file and import again", name, err)
}

// decode fills target, whose fields match keys whatever their case and underscores, and returns the
// keys that it has no field for. It is lenient about types, as both sources are.
func decode(value, target any) (unused []string, err error) {
	var meta mapstructure.Metadata
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: target, Metadata: &meta, WeaklyTypedInput: true, Squash: true,
		DecodeHook: mapstructure.ComposeDecodeHookFunc(wholeNumber, mapstructure.TextUnmarshallerHookFunc()),
		MatchName:  fills,
	})
	if err != nil {
		return nil, err
	}
	if err := decoder.Decode(value); err != nil {
		return nil, misshapen(err)
	}
	return meta.Unused, nil
}

// wholeNumber reads 5.0 as 5, which to JavaScript it is.
func wholeNumber(_, _ reflect.Type, value any) (any, error) {
	if number, ok := value.(json5.Number); ok {
		return json5.Number(strings.TrimSuffix(string(number), ".0")), nil
	}
	return value, nil
}

// misshapen names the setting that the decoder refused, in place of its words, which speak of Go's types and
// may quote a key.
func misshapen(err error) error {
	name := "it"
	for err != nil {
		refused, ok := errors.AsType[*mapstructure.DecodeError](err)
		if !ok {
			break
		}
		err = refused.Unwrap()
		if refused.Name() != "" {
			name = strings.ToLower(refused.Name())
		}
	}
	return fmt.Errorf("%s has the wrong form, such as a text where an object or a number belongs; "+
		"correct it and import again", name)
}

// lookup follows a path of keys, spelt in any way that decode takes.
func lookup(value any, path ...string) any {
	for _, field := range path {
		parent, _ := value.(object)
		value = nil
		for key := range parent {
			if fills(key, field) {
				value = parent[key]
			}
		}
	}
	return value
}

// dropUnreadable lists each entry of an object or a list that is no T, and empties it, so that the rest can be decoded.
// It returns their keys. Use it only where dropping an entry is safe, and never for a restriction.
func dropUnreadable[T any](p *Plan, what string, entries any) (dropped []string) {
	unreadable := func(name string, entry any) bool {
		_, err := decode(entry, new(T))
		if err != nil {
			dropped = append(dropped, name)
			p.leave(what+" "+name, "%v", err)
		}
		return err != nil
	}
	switch entries := entries.(type) {
	case object:
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if unreadable(name, entries[name]) {
				delete(entries, name)
			}
		}
	case []any:
		for i, entry := range entries {
			// It keeps its place and its name, by which PicoClaw finds the keys of the models after it.
			name, _ := lookup(entry, "modelName").(string)
			if unreadable(cmp.Or(name, fmt.Sprint("number ", i+1)), entry) {
				entries[i] = object{"model_name": name, "unreadable": true}
			}
		}
	}
	return dropped
}

func fills(key, field string) bool { return strings.EqualFold(strings.ReplaceAll(key, "_", ""), field) }

// decodeSettings is decode for settings, where the owner should hear of the keys that are passed over.
// Each is noted under its top-level key, or else under section.
func (p *Plan) decodeSettings(section string, settings object, target any) error {
	unused, err := decode(settings, target)
	for _, path := range unused {
		// Up to its last part, a path names our fields rather than the source's keys.
		parts := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' })
		under := cmp.Or(section, "the top level")
		for key := range settings {
			if section == "" && len(parts) > 1 && fills(key, parts[0]) {
				under = key
			}
		}
		p.unused[under] = append(p.unused[under], path[strings.LastIndex(path, ".")+1:])
	}
	return err
}

// readOptional decodes a JSON file, unless there is none.
func readOptional(name string, target any) error {
	value, err := readJSON(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := decode(value, target); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// merge lays over on top of base: objects merge, lists join, and anything else is replaced.
func merge(base, over any) any {
	switch over := over.(type) {
	case object:
		if merged, ok := base.(object); ok {
			for key, value := range over {
				merged[key] = merge(merged[key], value)
			}
			return merged
		}
	case []any:
		if list, ok := base.([]any); ok {
			return append(list, over...)
		}
	}
	return over
}

// locate resolves a path of the source's: "~" is the user's home, and a relative one starts at dir.
func locate(userHome, dir, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return filepath.Join(userHome, name[1:])
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// findConfig takes a folder or a config file, and returns the first of the named files that exists.
func findConfig(source string, names ...string) (string, error) {
	source, err := filepath.Abs(source)
	if err != nil {
		return "", err
	}
	for _, name := range append(names, "") {
		if info, err := os.Stat(filepath.Join(source, name)); err == nil && !info.IsDir() {
			return filepath.Join(source, name), nil
		}
	}
	return "", fmt.Errorf("found no %s in %s; name the folder that holds it", names[0], source)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// on reads a switch that is on unless it is set to false.
func on(enabled *bool) bool { return enabled == nil || *enabled }

func literals(values map[string]string) map[string]string {
	for name, value := range values {
		values[name] = config.Literal(value)
	}
	return values
}
