package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
)

// asideFolder takes the files whose place in the home is taken.
const asideFolder = "imported"

var errTaken = errors.New("a different file is there")

// Apply writes the files and the config, but not the jobs. It never overwrites: a file whose place
// is taken goes to imported/ instead, and is listed in Kept and the report. It is safe to repeat.
func (p *Plan) Apply(home config.Home) error {
	for _, source := range p.sources {
		if inside(source, string(home)) {
			return fmt.Errorf("%s lies in %s, which an import must not change; set VIGIL_HOME to another folder",
				home, source)
		}
	}
	if err := os.MkdirAll(string(home), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(string(home)) // a link in the home must not lead a write back to the source
	if err != nil {
		return err
	}
	defer root.Close()
	p.Kept = nil
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		if err := p.place(root, name, p.Files[name]); err != nil {
			return err
		}
	}
	if _, err := os.Lstat(home.ConfigFile()); errors.Is(err, fs.ErrNotExist) {
		return config.Save(home, p.Config)
	}
	data, err := config.Encode(p.Config)
	if err != nil {
		return err
	}
	return p.place(root, filepath.Base(home.ConfigFile()), File{Text: data})
}

func (p *Plan) place(root *os.Root, name string, file File) (err error) {
	data := file.Text
	if file.From != "" {
		if data, err = os.ReadFile(file.From); err != nil {
			return err
		}
	}
	err = create(root, name, data, file.Executable)
	if !errors.Is(err, errTaken) {
		return err
	}
	p.Kept = append(p.Kept, name)
	aside := filepath.Join(asideFolder, name)
	err = create(root, aside, data, file.Executable)
	if errors.Is(err, errTaken) {
		return fmt.Errorf("%s is left from an earlier import; move it away and import again",
			filepath.Join(root.Name(), aside))
	}
	return err
}

// create succeeds if it makes the file, or finds it with the same content.
func create(root *os.Root, name string, data []byte, executable bool) error {
	if _, err := root.Lstat(name); err == nil {
		if present, err := root.ReadFile(name); err != nil || !bytes.Equal(present, data) {
			return errTaken
		}
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if executable {
		mode = 0o700
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, root.Remove(name)) // or the next attempt would keep half a file
	}
	return nil
}

// inside reports whether name is dir or lies below it, with links followed.
func inside(dir, name string) bool {
	dir, _ = filepath.Abs(dir)
	name, _ = filepath.Abs(name)
	return disk.Inside(disk.RealPath(name), disk.RealPath(dir))
}
