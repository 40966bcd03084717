package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/config"
)

type packer struct {
	ctx     context.Context
	out     *tar.Writer
	skipped []fs.FileInfo
	notes   []string
}

// skip keeps files out of the trees, under whichever name they turn up.
func (p *packer) skip(names ...string) {
	for _, name := range names {
		if info, err := os.Lstat(name); err == nil {
			p.skipped = append(p.skipped, info)
		}
	}
}

func (p *packer) pack(home config.Home, m manifest) error {
	description, err := json.Marshal(m)
	if err != nil {
		return err
	}
	settings, err := os.ReadFile(home.ConfigFile()) // Its content, even if it is a link.
	if err != nil {
		return err
	}
	if err := cmp.Or(p.addText(manifestName, description), p.addText(homeDir+"/config.json", settings), p.addDatabase(home)); err != nil {
		return err
	}
	if err := p.addTree(homeDir, string(home)); err != nil {
		return err
	}
	p.skip(string(home))
	for i, dir := range m.Outside {
		if err := p.addTree(path.Join(outsideDir, strconv.Itoa(i+1)), dir); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addText(name string, text []byte) error {
	if err := p.out.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(text)), ModTime: time.Now()}); err != nil {
		return err
	}
	_, err := p.out.Write(text)
	return err
}

func (p *packer) addDatabase(home config.Home) error {
	dir, err := os.MkdirTemp(home.State(), "snapshot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = store.Inspect(home.State(), func(db *store.Reader) error { return db.CopyTo(dir) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	snapshot, err := os.Open(filepath.Join(dir, store.FileName))
	if err != nil {
		return err
	}
	defer snapshot.Close()
	return p.addFile(databaseName, snapshot)
}

// addTree reads through a Root, because an agent may be changing the tree meanwhile.
func (p *packer) addTree(prefix, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return p.addEntry(root, prefix, ".")
}

// addEntry keeps links as links, and leaves out sockets, pipes and devices.
func (p *packer) addEntry(root *os.Root, prefix, name string) error {
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	info, err := root.Lstat(name)
	if err != nil || slices.ContainsFunc(p.skipped, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) {
		return p.tolerate(root, err)
	}
	stored := path.Join(prefix, name)
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := root.Readlink(name)
		if err != nil {
			return p.tolerate(root, err)
		}
		return p.out.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: stored, Linkname: target, Mode: 0o777, ModTime: info.ModTime()})
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	file, err := root.Open(name)
	if err != nil {
		return p.tolerate(root, err)
	}
	defer file.Close()
	if !info.IsDir() {
		return p.addFile(stored, file)
	}
	children, err := file.Readdirnames(0)
	if err == nil {
		err = p.out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: stored + "/", Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()})
	}
	for i := 0; err == nil && i < len(children); i++ {
		err = p.addEntry(root, prefix, path.Join(name, children[i]))
	}
	return err
}

// tolerate lets a backup go on past a file that has just gone, or that this user may not read.
func (p *packer) tolerate(root *os.Root, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		p.notes = append(p.notes, fmt.Sprintf("Left out of %s: %v", root.Name(), err))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (p *packer) addFile(name string, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := p.out.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	if _, err = io.CopyN(p.out, file, info.Size()); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was being read; try again", file.Name())
	}
	return err
}
