package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/pkg/config"
)

// addChannels edits the text of config.json, so that its comments, layout and ${NAME}s stay as they are.
func addChannels(home config.Home, bots map[string]config.Channel) error {
	file, err := filepath.EvalSymlinks(home.ConfigFile())
	if err != nil {
		return err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if text, err = withChannels(text, bots); err != nil {
		return err
	}
	if _, err := config.Parse(home, text); err != nil {
		return err
	}
	return disk.WritePrivate(file, text)
}

func withChannels(text []byte, bots map[string]config.Channel) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	root, err := hujson.Parse(append(bytes.TrimRight(text, "\r\n"), newline...))
	if err != nil {
		return nil, err
	}
	if channels := root.Find("/channels"); channels == nil || channels.Value.Kind() == 'n' {
		err = setMember(&root, "channels", []byte("{}"), newline)
	}
	for _, name := range slices.Sorted(maps.Keys(bots)) {
		bot, _ := json.Marshal(bots[name])
		if err == nil {
			err = setMember(root.Find("/channels"), name, bot, newline+"  ")
		}
	}
	return root.Pack(), err
}

// setMember adds a member to an object, on a line of its own. margin starts a line at the object's own depth.
func setMember(object *hujson.Value, name string, value []byte, margin string) error {
	isNew := object.Find("/"+name) == nil
	if err := object.Patch(fmt.Appendf(nil, `[{"op": "add", "path": "/%s", "value": %s}]`, name, value)); err != nil || !isNew {
		return err
	}
	o := object.Value.(*hujson.Object)
	added := &o.Members[len(o.Members)-1]
	added.Name.BeforeExtra = []byte(strings.TrimRight(string(added.Name.BeforeExtra), " \t\r\n") + margin + "  ")
	added.Value.BeforeExtra = []byte(" ")
	o.AfterExtra = []byte(strings.TrimRight(string(o.AfterExtra), " \t\r\n") + margin)
	return nil
}
