package packed

import "encoding/binary"

// MaxDepth bounds the nesting of a stored value. A path and a value may each
// be 64 deep, and a state holds one inside the other.
const MaxDepth = 130

// Numbers checks that body is a well-formed body of the container t, and
// appends the offset of each number's tag to offsets. It trusts nothing.
func Numbers(offsets []int32, t Tag, body string) (_ []int32, ok bool) {
	return scan(offsets, t, body, 0, len(body), 1)
}

func scan(offsets []int32, container Tag, s string, at, end, depth int) ([]int32, bool) {
	if depth > MaxDepth {
		return offsets, false
	}
	for at < end {
		if container == Object {
			n, size := uint64(s[at]), 1
			if n >= 0x80 {
				n, size = binary.Uvarint([]byte(s[at:min(end, at+binary.MaxVarintLen32)]))
			}
			if size <= 0 || n >= uint64(end-at-size) {
				return offsets, false
			}
			at += size + int(n)
		}
		switch t := Tag(s[at]); {
		case t == None || t > Big:
			return offsets, false
		case t <= True:
			at++
		case t <= Float:
			offsets = append(offsets, int32(at))
			at += 9
		default:
			if end-at < HeaderSize {
				return offsets, false
			}
			n := length(s[at:])
			at += HeaderSize
			if n < 0 || n > end-at {
				return offsets, false
			}
			if t == Array || t == Object {
				var ok bool
				if offsets, ok = scan(offsets, t, s, at, at+n, depth+1); !ok {
					return offsets, false
				}
			}
			at += n
		}
	}
	return offsets, at == end
}

// Within reports whether a container nests no deeper than levels.
func Within(v Value, levels int) bool {
	if levels == 0 {
		return false
	}
	// Each level inside costs a header, so a short body cannot be too deep.
	for body := v.text; len(body) >= levels*HeaderSize; {
		if v.tag == Object {
			_, body = NextKey(body)
		}
		var item Value
		if item, body = Next(body); (item.tag == Array || item.tag == Object) && !Within(item, levels-1) {
			return false
		}
	}
	return true
}
