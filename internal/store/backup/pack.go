package backup

import (
	"archive/tar"
	"bytes"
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
	"syscall"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// maxInMemory is the largest file that is read whole before it is packed.
const maxInMemory = 8 << 20

type packer struct {
	ctx     context.Context
	out     *tar.Writer
	skipped []fs.FileInfo
	notes   []string
	// maxSize is the manifest's SizeLimit. tooLarge counts the files that reach it, and largest is one of them.
	maxSize  int64
	tooLarge int
	largest  struct {
		path string
		size int64
	}
}

// skip keeps files out of the trees, under whichever name they turn up.
func (p *packer) skip(names ...string) {
	for _, name := range names {
		if info, err := os.Lstat(name); err == nil {
			p.skipped = append(p.skipped, info)
		}
	}
}

func (p *packer) skips(info fs.FileInfo) bool {
	return slices.ContainsFunc(p.skipped, func(s fs.FileInfo) bool { return os.SameFile(s, info) })
}

func (p *packer) pack(home config.Home, m manifest) error {
	p.maxSize = m.SizeLimit
	description, err := json.Marshal(m)
	if err != nil {
		return err
	}
	settings, err := os.ReadFile(home.ConfigFile()) // Its content, even if it is a link.
	if err != nil {
		return err
	}
	err = cmp.Or(p.addText(manifestName, description), p.addText(homeDir+"/config.json", settings), p.addDatabase(home))
	if err != nil {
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
	if p.tooLarge > 0 {
		const note = "The largest files do not fit, and are left out: %d, of %d KiB or more, such as %s. " +
			"The database and config are saved. Raise backup.max_mib, or make room."
		p.notes = slices.Insert(p.notes, 0, fmt.Sprintf(note, p.tooLarge, p.maxSize>>10, p.largest.path))
	}
	return nil
}

func (p *packer) addText(name string, text []byte) error {
	return p.add(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(text)), ModTime: time.Now()},
		bytes.NewReader(text))
}

func (p *packer) addDatabase(home config.Home) error {
	scratch, err := workDirForSnapshot(home)
	if err != nil {
		return err
	}
	defer scratch.Remove()
	dir := scratch.Name()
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
	info, err := snapshot.Stat()
	if err != nil {
		return err
	}
	return p.add(&tar.Header{Name: databaseName, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}, snapshot)
}

// addTree reads through a Root, because an agent may be changing the tree meanwhile.
func (p *packer) addTree(prefix, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil && prefix == homeDir {
		return err
	} else if err != nil {
		p.notes = append(p.notes, fmt.Sprintf("A workspace is left out: %v", err))
		return nil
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
	if err != nil || p.skips(info) {
		return p.tolerate(root, err)
	}
	stored := path.Join(prefix, name)
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := root.Readlink(name)
		if err != nil {
			return p.tolerate(root, err)
		}
		return p.out.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: stored, Linkname: target,
			Mode: 0o777, ModTime: info.ModTime()})
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	if !info.IsDir() && p.maxSize > 0 && info.Size() >= p.maxSize {
		p.tooLarge++
		if info.Size() > p.largest.size {
			p.largest.path, p.largest.size = filepath.Join(root.Name(), name), info.Size()
		}
		return nil
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // It may have become a pipe by now.
	if err != nil {
		return p.tolerate(root, err)
	}
	defer file.Close()
	if !info.IsDir() {
		return p.addFile(root, stored, file)
	}
	children, err := file.Readdirnames(0)
	if err != nil {
		return p.tolerate(root, err)
	}
	err = p.out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: stored + "/",
		Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()})
	for i := 0; err == nil && i < len(children); i++ {
		err = p.addEntry(root, prefix, path.Join(name, children[i]))
	}
	return err
}

// tolerate lets a backup go on past a file that cannot be read, and notes it unless the file has just gone.
func (p *packer) tolerate(root *os.Root, err error) error {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.notes = append(p.notes, fmt.Sprintf("Left out of %s: %v", root.Name(), err))
	}
	return nil
}

// addFile stores a file from a tree. Only a failure to write is an error. An archive states a file's size ahead
// of its content, so a small file is read first, and a large one that falls short is filled up with zeros.
func (p *packer) addFile(root *os.Root, name string, file fs.File) error {
	info, err := file.Stat()
	if err != nil {
		return p.tolerate(root, err)
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size(), ModTime: info.ModTime()}
	if header.Size > maxInMemory {
		content := &padded{ctx: p.ctx, file: file}
		err := p.add(header, io.LimitReader(content, header.Size))
		if errors.Is(content.failure, io.EOF) {
			p.notes = append(p.notes, name+" shrank while it was being read, so its copy ends in zeros.")
		} else if content.failure != nil {
			p.notes = append(p.notes, fmt.Sprintf("The copy of %s ends in zeros: %v", name, content.failure))
		}
		return err
	}
	content, err := io.ReadAll(io.LimitReader(file, header.Size))
	if err != nil {
		return p.tolerate(root, err)
	}
	header.Size = int64(len(content))
	if header.Size < info.Size() {
		p.notes = append(p.notes, name+" shrank while it was being read, so its copy may be incomplete.")
	}
	return p.add(header, bytes.NewReader(content))
}

func (p *packer) add(header *tar.Header, content io.Reader) error {
	if err := p.out.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(p.out, content)
	return err
}

// padded reads a file, and zeros from its end or first failure on.
type padded struct {
	ctx     context.Context
	file    io.Reader
	failure error
}

func (r *padded) Read(p []byte) (n int, err error) {
	if r.failure == nil {
		n, r.failure = r.file.Read(p)
	} else {
		clear(p)
		n = len(p)
	}
	return n, context.Cause(r.ctx)
}
