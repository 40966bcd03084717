package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"text/scanner"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/sandbox"
)

const (
	maxBytes   = 1 << 20
	maxNesting = 32
)

// Load reads the home's config.json. With no such file, the error matches fs.ErrNotExist.
func Load(home Home) (*Config, error) {
	file, err := os.Open(home.ConfigFile())
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w; run `vigil init` to make it", err)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(home, data)
}

// Parse reads the content of a config.json, fills in the defaults and checks the result.
// The error has a line for each problem, with its place and its fix, and holds no secret.
func Parse(home Home, data []byte) (*Config, error) {
	text, root, err := parseSyntax(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", home.ConfigFile(), err)
	}
	p := &problems{file: home.ConfigFile(), text: text, offsets: map[string]int{}}
	settings, _ := p.read(root, reflect.TypeFor[Config](), place{}).(map[string]any)
	if err := p.err(); err != nil {
		return nil, err
	}
	c := &Config{Home: home}
	if err := decode(settings, c); err != nil {
		return nil, fmt.Errorf("%s: %w", home.ConfigFile(), err)
	}
	c.completeModels(p)
	c.completePaths(p)
	c.completeBackup(p)
	c.completeCredentials(p)
	c.check(p)
	if err := p.err(); err != nil {
		return nil, err
	}
	c.completeAgents()
	return c, nil
}

func parseSyntax(data []byte) (text []byte, root hujson.Value, err error) {
	if len(data) > maxBytes {
		return nil, root, errors.New("the file is larger than 1 MiB; move long prompts to the workspace's AGENTS.md")
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data); err != nil {
		return nil, root, errors.New("the file is not Unicode text; save it as UTF-8")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, root, errors.New("the file is empty; delete it and run `vigil init`")
	}
	if nestsTooDeep(text) {
		return nil, root, fmt.Errorf("brackets nest more than %d deep; look for one that is not closed", maxNesting)
	}
	// The parser wants a line end after a closing comment.
	if root, err = hujson.Parse(append(text, '\n')); err != nil {
		// It also quotes a literal that it cannot read, and that may be a secret.
		cause := strings.TrimPrefix(err.Error(), "hujson: ")
		if where, _, found := strings.Cut(cause, "invalid literal"); found {
			cause = where + `not a JSON value; put text in straight "double quotes" on one line, and write \ as \\`
		}
		return nil, root, errors.New(cause)
	}
	return text, root, nil
}

// nestsTooDeep guards the parser, which recurses. Go's scanner knows the same strings and comments.
func nestsTooDeep(text []byte) bool {
	var s scanner.Scanner
	s.Init(bytes.NewReader(text))
	s.Mode = scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	s.Error = func(*scanner.Scanner, string) {}
	for depth := 0; depth <= maxNesting; {
		switch s.Scan() {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case scanner.EOF:
			return false
		}
	}
	return true
}

// decode lays the settings over the defaults.
func decode(settings map[string]any, c *Config) error {
	v := viper.New()
	for key, value := range map[string]any{
		"log_level":                                "info",
		"agents.defaults.workspace":                c.Home.Workspace(),
		"agents.defaults.restrict_to_workspace":    true,
		"agents.defaults.max_steps":                25,
		"agents.defaults.subagents.max_concurrent": 8,
		"agents.defaults.subagents.max_depth":      2,
		"agents.defaults.subagents.max_per_tree":   50,
		"agents.defaults.subagents.timeout":        15 * time.Minute,
		"heartbeat.enabled":                        true,
		"heartbeat.interpret":                      true,
		"heartbeat.interval":                       30 * time.Minute,
		"budget.background_tokens_per_day":         2_000_000,
		"budget.guest_tokens_per_day":              500_000,
		"budget.turn_tokens":                       2_000_000,
		"budget.turn_time":                         30 * time.Minute,
		"backup.enabled":                           true,
		"backup.keep":                              5,
		"backup.max_mib":                           2048,
		"retention.attachments":                    90 * day,
		"retention.attachments_mib":                1024,
		"retention.guest_attachments_mib":          256,
		"retention.undo":                           30 * day,
		"retention.undo_mib":                       4096,
		"retention.traces":                         30 * day,
		"tools.approval_timeout":                   time.Hour,
		"tools.exec.approval":                      sandbox.ApproveAuto,
		"tools.outside_content":                    OutsideAsk,
		"tools.exec.network":                       true,
		"tools.background.max_concurrent":          8,
		"tools.background.timeout":                 2 * time.Hour,
		"tools.browser.idle_timeout":               15 * time.Minute,
		"tools.exec.memory_mib":                    4096,
		"tools.exec.processes":                     512,
		"tools.exec.disk_mib":                      10240,
		"tools.exec.timeout":                       time.Minute,
	} {
		v.SetDefault(key, value)
	}
	if err := v.MergeConfigMap(settings); err != nil {
		return err
	}
	return v.UnmarshalExact(c, decodeExactly)
}

// decodeExactly goes by the json tags, and converts no value to another type.
func decodeExactly(d *mapstructure.DecoderConfig) {
	d.TagName = "json"
	d.Squash = true
	d.WeaklyTypedInput = false
	d.DecodeHook = nil
}
