package addskill

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// Limits on all that a source holds.
const (
	maxBytes = 256 << 20
	maxFiles = 20_000
)

var errTooLarge = fmt.Errorf("it holds more than %d MiB or %d files; name the skill's own folder",
	maxBytes>>20, maxFiles)

// fetch puts a source's plain files in dir, which it creates. Links are left out, since one could lead anywhere.
func fetch(ctx context.Context, source, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	to := &copier{root: root}
	switch info, err := os.Stat(source); {
	case err == nil && info.IsDir():
		return to.tree(os.DirFS(source))
	case err == nil:
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		return to.archive(file)
	case regexp.MustCompile(`^https?://.*\.(zip|skill|tgz|tar\.gz)$`).MatchString(source):
		return to.download(ctx, source)
	case strings.Contains(source, "://") || strings.HasPrefix(source, "git@"):
		return to.clone(ctx, source)
	}
	return errors.New("there is no such folder or archive, and it is no git URL")
}

// copier writes files under a root, and counts them against the limits.
type copier struct {
	root         *os.Root
	files, bytes int64
}

func (c *copier) file(name string, mode fs.FileMode, content io.Reader) error {
	c.files++
	if c.files > maxFiles {
		return errTooLarge
	}
	if err := c.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := c.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|mode&0o100)
	if err != nil {
		return err
	}
	n, err := io.Copy(file, io.LimitReader(content, maxBytes+1-c.bytes))
	if c.bytes += n; c.bytes > maxBytes {
		err = errTooLarge
	}
	return errors.Join(err, file.Close())
}

func (c *copier) tree(from fs.FS) error {
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "__MACOSX") {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := from.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return c.file(name, info.Mode(), file)
	})
}

func (c *copier) archive(from io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(from, maxBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxBytes {
		return errTooLarge
	}
	if zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data))); err == nil {
		return c.tree(zipped)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return errors.New("it is no .zip or .tar.gz archive; for a single skill, name its folder")
	}
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && entry.Typeflag == tar.TypeReg {
			err = c.file(path.Clean(entry.Name), entry.FileInfo().Mode(), entries)
		}
		if err != nil {
			return err
		}
	}
}

func (c *copier) download(ctx context.Context, address string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", resp.Status)
	}
	return c.archive(resp.Body)
}

// clone also takes the address of a folder as GitHub and GitLab show it: REPOSITORY/tree/BRANCH/FOLDER.
func (c *copier) clone(ctx context.Context, address string) error {
	work, err := os.MkdirTemp("", "vigil-skill-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	args, folder := []string{"clone", "--quiet", "--depth", "1"}, "."
	if m := regexp.MustCompile(`^(.+?)(?:/-)?/tree/([^/]+)/?(.*)$`).FindStringSubmatch(address); m != nil {
		address = m[1]
		args = append(args, "--branch", m[2])
		folder = filepath.Clean("./" + m[3])
	}
	if out, err := exec.CommandContext(ctx, "git", append(args, "--", address, work)...).CombinedOutput(); err != nil {
		return fmt.Errorf("git clone: %w: %s", err, bytes.TrimSpace(out))
	}
	repository, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer repository.Close()
	files, err := fs.Sub(repository.FS(), folder)
	if err != nil {
		return err
	}
	return c.tree(files)
}
