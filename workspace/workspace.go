// Package workspace holds the files that a new workspace starts with.
package workspace

import (
	"embed"
	"errors"
	"io/fs"
	"os"
)

//go:embed *.md
var starters embed.FS

// Create makes dir with the starter files, unless it exists. So a file that the owner deletes stays deleted.
func Create(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.CopyFS(dir, starters)
}
