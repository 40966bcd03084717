// Package connect adds a model, a bot, an account or a key to a home, for the terminal and the page alike.
//
// Each is first written into a draft of config.json, which is loaded as the daemon would load it and then tried.
// Nothing is saved unless that works, the file keeps its comments, and no error holds a secret.
//
// A secret is passed as config.json writes it: "${NAME}" names a variable, and config.Literal escapes other text.
package connect

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/workspace"
)

// Variable refers to an environment variable if it is set, which keeps its value out of the config.
func Variable(name string) string {
	if strings.TrimSpace(os.Getenv(name)) == "" {
		return ""
	}
	return "${" + name + "}"
}

// IsEmpty reports whether a home has no config yet.
func IsEmpty(home config.Home) bool {
	_, err := os.Stat(home.ConfigFile())
	return errors.Is(err, fs.ErrNotExist)
}

// Create writes a first config and its workspace.
func Create(home config.Home, cfg *config.Config) error {
	return cmp.Or(workspace.Create(home.Workspace()), config.Save(home, cfg))
}

// Masked returns err without the config's secrets.
func Masked(cfg *config.Config, err error) error {
	if err == nil {
		return nil
	}
	return errors.New(cfg.Masker().Mask(err.Error()))
}

// edit is a change to the text of config.json.
type edit struct {
	file *config.Text
	// before is the config without the change.
	before *config.Config
	err    error
}

// set puts a value at a path. An empty one is removed, as the config has no use for it.
func (e *edit) set(value any, path ...string) {
	text := e.encode(value, path)
	switch {
	case !slices.Contains([]string{`""`, "false", "{}"}, text):
		e.err = errors.Join(e.err, e.file.Set(text, path...))
	case e.file.Get(path...) != "":
		e.err = errors.Join(e.err, e.file.Remove(path...))
	}
}

// update leaves a value that stays the same as it is written, which may be as a variable.
func update[T comparable](e *edit, old, value T, path ...string) {
	if old != value {
		e.set(value, path...)
	}
}

func (e *edit) add(value any, list ...string) {
	e.err = errors.Join(e.err, e.file.Append(e.encode(value, append(list, "")), list...))
}

func (e *edit) encode(value any, path []string) string {
	text, err := json.MarshalIndent(value, strings.Repeat("  ", len(path)), "  ")
	e.err = errors.Join(e.err, err)
	return string(text)
}

// draftPlace begins each line of a config's errors. The lines that it names are in no saved file.
var draftPlace = regexp.MustCompile(`(?m)^.*?line \d+: `)

func parseDraft(home config.Home, text []byte) (*config.Config, error) {
	cfg, err := config.Parse(home, text)
	if err != nil {
		return nil, errors.New(draftPlace.ReplaceAllString(err.Error(), ""))
	}
	return cfg, nil
}

// draft returns config.json with a change made, as text and as loaded.
func draft(home config.Home, change func(*edit)) (*config.Text, *config.Config, error) {
	before, err := config.Load(home)
	if err != nil {
		return nil, nil, err
	}
	e := &edit{before: before}
	if e.file, err = config.OpenText(home); err != nil {
		return nil, nil, err
	}
	change(e)
	if e.err != nil {
		return nil, nil, e.err
	}
	cfg, err := parseDraft(home, e.file.Bytes())
	return e.file, cfg, err
}

// saving keeps two requests of a page from overwriting each other's change.
var saving sync.Mutex

// save makes a change anew, since the file may have been edited while its draft was tried.
func save(home config.Home, change func(*edit)) error {
	saving.Lock()
	defer saving.Unlock()
	file, _, err := draft(home, change)
	if err != nil {
		return err
	}
	return file.Save(home)
}
