package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// reserveLog gives the write-ahead log its blocks in advance. A commit writes only to the log, so commits go on for a
// while on a disk that something else has filled. SQLite holds no lock on this file, which closing it would drop.
func (s *Store) reserveLog() {
	log, err := os.OpenFile(s.path+"-wal", os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer log.Close()
	_ = unix.Fallocate(int(log.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, logSize) // The store works without it.
}
