package files

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// maxWatched bounds the time that watching adds to a command.
const maxWatched = 50_000

// opens reports which of some files are opened, under any name. The kernel queues the event before the open returns.
type opens struct {
	fd int
	// paths are by watch descriptor. Hard links share one.
	paths map[int][]string
	// assumed are those that could not be watched.
	assumed []string
}

func watchOpens(paths []string) *opens {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return &opens{fd: -1, assumed: paths}
	}
	o := &opens{fd: fd, paths: map[int][]string{}}
	for _, path := range paths {
		if len(o.paths) == maxWatched {
			o.assumed = append(o.assumed, path)
			continue
		}
		watch, err := unix.InotifyAddWatch(fd, path, unix.IN_OPEN|unix.IN_DONT_FOLLOW)
		switch {
		case err == nil:
			o.paths[watch] = append(o.paths[watch], path)
		case !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR):
			o.assumed = append(o.assumed, path)
		}
	}
	return o
}

// take returns the files that have been opened since the last call.
func (o *opens) take() (opened []string) {
	opened, o.assumed = o.assumed, nil
	var events [4096]byte
	for {
		length, err := unix.Read(o.fd, events[:])
		if err != nil {
			return opened
		}
		// An event about a watched file itself has no name, so all are of one size.
		for at := 0; at+unix.SizeofInotifyEvent <= length; at += unix.SizeofInotifyEvent {
			watch, mask := binary.NativeEndian.Uint32(events[at:]), binary.NativeEndian.Uint32(events[at+4:])
			if mask&unix.IN_OPEN != 0 {
				opened = append(opened, o.paths[int(watch)]...)
			}
			if mask&unix.IN_Q_OVERFLOW != 0 {
				for _, paths := range o.paths {
					opened = append(opened, paths...)
				}
			}
		}
	}
}

// close returns at once. The kernel takes some milliseconds to take the watches down.
func (o *opens) close() { go unix.Close(o.fd) } //nolint:errcheck // Nothing was written.
