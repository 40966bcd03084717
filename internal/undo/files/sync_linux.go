package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func syncFileSystem(file *os.File) error { return unix.Syncfs(int(file.Fd())) }
