package backup

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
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
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

const maxManifest = 1 << 20

var errNotBackup = errors.New("it is not a file that `vigil backup` made")

// verify reads a backup as a restore would, but writes out only its database, which it checks.
func verify(ctx context.Context, home config.Home, file string) error {
	archive, err := os.Open(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	scratch, err := workDirForSnapshot(home)
	if err != nil {
		return err
	}
	defer scratch.Remove()
	_, err = unpack(ctx, archive, scratch.Name(), databaseName, homeDir+"/config.json")
	if err == nil {
		err = store.Inspect(config.Home(scratch.Name()).State(), (*store.Reader).CheckIntegrity)
	}
	if err != nil {
		return fmt.Errorf("it did not read back: %w", err)
	}
	return nil
}

// unpack reads the whole archive into an empty folder, and writes nothing outside it.
// If any entries are named, it writes only those.
func unpack(ctx context.Context, archive io.Reader, dir string, only ...string) (m manifest, err error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return m, errNotBackup
	}
	in := tar.NewReader(unzipped)
	if first, err := in.Next(); err != nil || first.Name != manifestName ||
		json.NewDecoder(io.LimitReader(in, maxManifest)).Decode(&m) != nil || m.Format == 0 {
		return m, errNotBackup
	}
	if m.Format > format {
		return m, errors.New("a newer Vigil made it; install that one")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return m, err
	}
	defer root.Close()
	err = cmp.Or(root.Mkdir(homeDir, 0o700), root.Mkdir(outsideDir, 0o700), unpackEntries(ctx, in, root, only))
	if err != nil {
		return m, err
	}
	if _, err := io.Copy(io.Discard, unzipped); err != nil { // The checksum comes last.
		return m, err
	}
	if info, err := root.Lstat(homeDir + "/config.json"); err != nil || !info.Mode().IsRegular() {
		return m, errors.New("it has no config.json")
	}
	return m, nil
}

// unpackEntries makes the links last, so that no file is written through one.
func unpackEntries(ctx context.Context, in *tar.Reader, root *os.Root, only []string) error {
	var links []*tar.Header
	for {
		entry, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		entry.Name = path.Clean(entry.Name)
		switch {
		case !belongs(entry):
			err = fmt.Errorf("it holds %q, which no backup does", entry.Name)
		case len(only) > 0 && !slices.Contains(only, entry.Name):
		case entry.Typeflag == tar.TypeSymlink:
			links = append(links, entry)
			err = root.MkdirAll(path.Dir(entry.Name), 0o700)
		case entry.Typeflag == tar.TypeDir:
			err = root.MkdirAll(entry.Name, fs.FileMode(entry.Mode).Perm()|0o700)
		default:
			err = unpackFile(root, entry, in)
		}
		if err != nil {
			return err
		}
	}
	for _, link := range links {
		if err := root.Symlink(link.Linkname, link.Name); err != nil {
			return err
		}
	}
	return nil
}

func belongs(entry *tar.Header) bool {
	top, rest, _ := strings.Cut(entry.Name, "/")
	second, _, _ := strings.Cut(rest, "/")
	switch {
	case entry.Name == databaseName:
		return entry.Typeflag == tar.TypeReg
	case !filepath.IsLocal(entry.Name), top == homeDir && strings.EqualFold(second, "state"):
		return false
	}
	return (top == homeDir || top == outsideDir) &&
		slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}, entry.Typeflag)
}

func unpackFile(root *os.Root, entry *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(entry.Name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(entry.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close(), root.Chtimes(entry.Name, entry.ModTime, entry.ModTime))
}
