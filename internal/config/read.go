package config

import (
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
)

// key describes one key of an object in the file.
type key struct {
	name     string
	typ      reflect.Type
	required bool
	enum     []string
}

// keysOf describes the keys of a struct, or of Channels.
func keysOf(t reflect.Type) []key {
	if t == channelsType {
		return platformKeys()
	}
	var keys []key
	for _, field := range reflect.VisibleFields(t) {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		k := key{name: name, typ: field.Type, required: !optional}
		if enum := field.Tag.Get("enum"); enum != "" {
			k.enum = strings.Split(enum, ",")
		}
		keys = append(keys, k)
	}
	return keys
}

// isID tells the keys whose text may be written as a number.
func (k key) isID() bool { return k.name == "allow_from" || k.name == "chat" || k.name == "user" }

// place is where a value stands: its path, and the nearest key above it.
type place struct {
	path string
	key
}

func (at place) child(k key) place {
	return place{path: strings.TrimPrefix(at.path+"."+k.name, "."), key: k}
}

// userMap holds keys of the owner's choosing. Viper lower-cases and splits the keys of a
// map[string]any, but leaves other types alone.
type userMap map[string]any

// read checks a value against the type that it is meant for, and returns it in a form that
// decodes exactly. Viper alone would round long ids and overlook unknown keys that are empty.
func (p *problems) read(v hujson.Value, t reflect.Type, at place) any {
	if p.full() {
		return nil
	}
	p.offsets[at.path] = v.StartOffset
	base := t
	if t.Kind() == reflect.Pointer {
		base = t.Elem()
	}
	switch {
	case base == channelsType:
		return p.readChannels(v, at)
	case base.Kind() == reflect.Slice:
		return p.readList(v, base.Elem(), at)
	case base.Kind() == reflect.Map:
		return p.readMap(v, base.Elem(), at)
	case base.Kind() == reflect.Struct && base != addressType:
		return p.readStruct(v, keysOf(base), at)
	}
	value, err := readScalar(v, base, at.key)
	if err != nil {
		p.add(at.path, "%v", err)
		return nil
	}
	if reflect.ValueOf(value).IsZero() {
		p.checkZero(t, at)
	} else if at.enum != nil {
		p.oneOf(at.path, "value", value.(string), at.enum)
	}
	return value
}

// checkZero refuses a zero that the types could not tell from a key that was left out.
func (p *problems) checkZero(t reflect.Type, at place) {
	switch {
	case t.Kind() == reflect.String && (at.required || at.enum != nil || at.isID()):
		p.add(at.path, "is empty; give it a value")
	case at.name == "interval":
		p.add(at.path, `must be more than zero; to turn the heartbeat off, set "enabled": false`)
	case (t.Kind() == reflect.Int || t.Kind() == reflect.Int64) && at.name != "history":
		p.add(at.path, "must be more than zero; leave it out for the default")
	}
}

func (p *problems) readList(v hujson.Value, elem reflect.Type, at place) any {
	if literal, ok := v.Value.(hujson.Literal); ok && at.name == "allowlist" && literal.String() == "*" {
		return []any{"*"}
	}
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		p.add(at.path, "must be a list; put it in [ ]")
		return nil
	}
	list := make([]any, len(array.Elements))
	for i, element := range array.Elements {
		list[i] = p.read(element, elem, place{
			path: item(at.path, i), key: key{name: at.name, required: at.name != "args"},
		})
	}
	return list
}

func (p *problems) readMap(v hujson.Value, elem reflect.Type, at place) any {
	entries := userMap{}
	p.eachMember(v, at, func(name string, value hujson.Value) {
		entries[name] = p.read(value, elem, place{path: at.path + "." + name})
	})
	return entries
}

func (p *problems) readStruct(v hujson.Value, keys []key, at place) any {
	names, byName := make([]string, len(keys)), make(map[string]key, len(keys))
	for i, k := range keys {
		names[i], byName[k.name] = k.name, k
	}
	settings, before := map[string]any{}, len(p.found)
	p.eachMember(v, at, func(name string, value hujson.Value) {
		if at.path == "" && name == schemaKey {
			return
		}
		if p.oneOf(at.child(key{name: name}).path, "key", name, names) && value.Value.Kind() != 'n' {
			settings[name] = p.read(value, byName[name].typ, at.child(byName[name]))
		}
	})
	if len(p.found) > before {
		return nil // a key that seems to be missing may only be misspelt
	}
	for _, k := range keys {
		if _, set := settings[k.name]; k.required && !set {
			p.add(at.child(k).path, "is missing; add it")
		}
	}
	return settings
}

func (p *problems) eachMember(v hujson.Value, at place, visit func(name string, value hujson.Value)) {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		p.add(at.path, `must be an object, like {"key": "value"}`)
		return
	}
	seen := map[string]bool{}
	for _, member := range object.Members {
		name := member.Name.Value.(hujson.Literal).String()
		path := at.child(key{name: name}).path
		p.offsets[path] = member.Name.StartOffset
		if seen[name] {
			p.add(path, "is set twice; keep one")
			continue
		}
		seen[name] = true
		visit(name, member.Value)
	}
}
