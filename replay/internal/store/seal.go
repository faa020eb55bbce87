package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
)

// A closed file ends, after bbolt's last page, with sealMagic and the CRC-32C
// of all before it. Records check themselves; the seal covers the rest.
const (
	sealMagic = "RSCPSEAL"
	sealSize  = int64(len(sealMagic) + 4)
)

func sealFor(f *os.File, size int64) ([]byte, error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err := io.CopyBuffer(sum, io.NewSectionReader(f, 0, size), make([]byte, 256<<10))
	return binary.LittleEndian.AppendUint32([]byte(sealMagic), sum.Sum32()), err
}

func seal(path string, size int64) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	// The recording is whole without these steps, and Windows refuses to trim
	// a file that another program has mapped.
	if trailer, err := sealFor(f, size); err == nil && f.Truncate(size) == nil {
		if _, err := f.WriteAt(trailer, size); err != nil {
			_ = f.Truncate(size)
		}
	}
	return f.Close()
}

// CheckSeal reads every byte of a sealed file. A file that was never closed, or
// was rewritten by another bbolt program, has no seal and passes.
func (r *Reader) CheckSeal() error {
	m, _ := r.readMeta()
	info, err := r.file.Stat()
	if err != nil || info.Size() != m.size+sealSize {
		return err
	}
	want, err := sealFor(r.file, m.size)
	got := make([]byte, sealSize)
	if err == nil {
		_, err = r.file.ReadAt(got, m.size)
	}
	if err == nil && string(got) != string(want) {
		err = errors.New("the checksum of the whole file does not match")
	}
	return err
}
