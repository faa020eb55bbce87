package store

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// forgetMapped drops the pages that bbolt has read through its mapping from
// this process. They stay in the page cache, but would otherwise count as the
// game's memory, and grow with the file.
func forgetMapped(db *bolt.DB) {
	_ = db.View(func(tx *bolt.Tx) error { // only advice, so a failure does no harm
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
		return nil
	})
}
