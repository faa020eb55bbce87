package store

import (
	"bytes"
	"errors"
)

type salvaged struct {
	extent
	generation uint32
}

// Salvage returns the newest intact copy of a record anywhere in the file. It
// may be older than the one that was lost. The first call reads the whole file.
func (r *Reader) Salvage(k Key, buf []byte) ([]byte, error) {
	r.salvageOnce.Do(r.search)
	found, ok := r.salvaged[k]
	if !ok {
		return nil, errors.New("no intact copy is in the file")
	}
	return r.read(k, found.extent, buf)
}

// SalvageKeys lists what Salvage can return, in no order.
func (r *Reader) SalvageKeys() ([]Key, error) {
	r.salvageOnce.Do(r.search)
	keys := make([]Key, 0, len(r.salvaged))
	for k := range r.salvaged {
		keys = append(keys, k)
	}
	return keys, r.newer
}

func (r *Reader) search() {
	r.salvaged = map[Key]salvaged{}
	window := make([]byte, 1<<20)
	var payload []byte
	for start := int64(0); ; {
		n, err := r.file.ReadAt(window, start)
		// A header that straddles the end is seen whole in the next window.
		at := int64(0)
		for at <= int64(n-headerSize) {
			i := bytes.Index(window[at:n], []byte(magic))
			if i < 0 {
				break
			}
			at += int64(i)
			h, ok := parseHeader(window[at:n])
			if !ok {
				at++
				continue
			}
			where := extent{start + at, headerSize + int64(h.length)}
			var problem error
			if payload, problem = r.read(h.Key, where, payload); problem != nil {
				if newer := (*NewerError)(nil); errors.As(problem, &newer) {
					r.newer = problem
				}
				at++
				continue
			}
			if old, ok := r.salvaged[h.Key]; !ok || h.generation > old.generation {
				r.salvaged[h.Key] = salvaged{where, h.generation}
			}
			at += where.length
		}
		if err != nil {
			return
		}
		start += max(at, int64(n-headerSize+1))
	}
}
