package search

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
)

const (
	shardBits = 6
	shards    = 1 << shardBits
	blockBits = 15
	blockSize = 1 << blockBits
	maxBlocks = 1<<(32-blockBits) - 1
	// A record is the ref of the state's parent, the state's length in bytes, and the state.
	parentSize = 5
	headerSize = parentSize + 2
	maxEncoded = blockSize - headerSize
)

// A ref names a stored state: its shard, then 32 bits of block and offset.
// In a level, the bits above those are [Out.Arrival].
type ref uint64

const noRef ref = 1<<(8*parentSize) - 1

// A store is a set of encoded states, split by hash into shards that different cores can fill at once.
type store struct {
	seed   maphash.Seed
	shards [shards]shard
}

// A shard is a hash table over records. It holds no pointer to a state, so the garbage collector skips it.
type shard struct {
	slots     []uint64 // 32 bits of hash, then 1 + the record's place; 0 if free
	blocks    [][]byte
	count     int
	bytes     int
	level     uint32 // the records of the level that is being filled begin here
	revisited bool   // a step has led to an earlier level; without such a step there can be no loop
	warm      uint64 // see touchSlots
	_         [56]byte
}

// encode appends a state, in 1 byte for each number below 128, and so on.
func encode(b []byte, state []uint32) []byte {
	n := len(b)
	b = slices.Grow(b, 5*len(state))
	b = b[:cap(b)]
	for len(state) > 0 {
		if len(state) >= 4 && state[0]|state[1]|state[2]|state[3] < 0x80 {
			binary.LittleEndian.PutUint32(b[n:], state[0]|state[1]<<8|state[2]<<16|state[3]<<24)
			n, state = n+4, state[4:]
			continue
		}
		x := state[0]
		state = state[1:]
		if x >= 1<<14 {
			n += binary.PutUvarint(b[n:], uint64(x))
			continue
		}
		long := (x + 1<<14 - 0x80) >> 14 // 0 or 1, with no branch for the processor to guess
		binary.LittleEndian.PutUint16(b[n:], uint16(x&0x7f|long<<7|x>>7<<8))
		n += 1 + int(long)
	}
	return b[:n]
}

func decode(state []uint32, b []byte) []uint32 {
	state = slices.Grow(state[:0], len(b))[:len(b)]
	var n, x, shift uint32
	for _, c := range b {
		x |= uint32(c&0x7f) << (shift & 31)
		state[n] = x
		more := uint32(c >> 7)
		n, x, shift = n+1-more, x&-more, (shift+7)&-more
	}
	return state[:n]
}

// locate returns the shard of an encoded state and its hash within that shard.
func (s *store) locate(key []byte) (shard int, hash uint32) {
	h := maphash.Bytes(s.seed, key)
	return int(h >> (64 - shardBits)), uint32(h)
}

func (s *store) beginLevel() {
	for k := range s.shards {
		if sh := &s.shards[k]; len(sh.blocks) > 0 {
			last := len(sh.blocks) - 1
			sh.level = uint32(last<<blockBits + len(sh.blocks[last]))
		}
	}
}

func (s *store) revisited() bool {
	return slices.ContainsFunc(s.shards[:], func(sh shard) bool { return sh.revisited })
}

func (s *store) key(r ref) []byte { return s.shards[r>>32%shards].key(uint32(r)) }

func (s *store) state(r ref) []uint32 { return decode(nil, s.key(r)) }

func (s *store) parent(r ref) ref {
	b := s.shards[r>>32%shards].record(uint32(r))
	return ref(binary.LittleEndian.Uint32(b)) | ref(b[4])<<32
}

// add stores a state unless it is there, and returns its ref.
func (s *store) add(key []byte, parent ref) ref {
	k, hash := s.locate(key)
	place, _ := s.shards[k].add(hash, key, parent)
	return ref(k)<<32 | ref(place)
}

func (s *shard) record(place uint32) []byte { return s.blocks[place>>blockBits][place%blockSize:] }

func (s *shard) key(place uint32) []byte {
	b := s.record(place)
	return b[headerSize:][:binary.LittleEndian.Uint16(b[parentSize:])]
}

func (s *shard) home(hash uint32) int { return int(uint64(hash) * uint64(len(s.slots)) >> 32) }

// touchSlots reads the slots that the candidates will need, so that their cache misses overlap.
func (s *shard) touchSlots(candidates []candidate) {
	var sum uint64
	for i := 0; i < len(candidates) && len(s.slots) > 0; i++ {
		sum += s.slots[s.home(candidates[i].hash)]
	}
	s.warm = sum
}

// touchRecords does the same for the records that those slots lead to.
func (s *shard) touchRecords(candidates []candidate) {
	var sum uint64
	for i := 0; i < len(candidates) && len(s.slots) > 0; i++ {
		if slot := s.slots[s.home(candidates[i].hash)]; uint32(slot>>32) == candidates[i].hash && slot != 0 {
			sum += uint64(s.record(uint32(slot) - 1)[parentSize])
		}
	}
	s.warm = sum
}

func (s *shard) add(hash uint32, key []byte, parent ref) (place uint32, added bool) {
	if 5*s.count >= 4*len(s.slots) {
		s.grow()
	}
	i := s.home(hash)
	for slot := s.slots[i]; slot != 0; slot = s.slots[i] {
		if uint32(slot>>32) == hash && bytes.Equal(s.key(uint32(slot)-1), key) {
			return uint32(slot) - 1, false
		}
		i++
		if i == len(s.slots) {
			i = 0
		}
	}
	place = s.write(key, parent)
	s.slots[i] = uint64(hash)<<32 | uint64(place+1)
	s.count++
	return place, true
}

func (s *shard) write(key []byte, parent ref) uint32 {
	last, size := len(s.blocks)-1, headerSize+len(key)
	if last < 0 || len(s.blocks[last])+size > cap(s.blocks[last]) {
		room := max(size, 256<<min(len(s.blocks), blockBits-8))
		s.blocks = append(s.blocks, make([]byte, 0, room))
		s.bytes += room
		last++
	}
	b := s.blocks[last]
	place := uint32(last<<blockBits | len(b))
	b = append(binary.LittleEndian.AppendUint32(b, uint32(parent)), byte(parent>>32))
	s.blocks[last] = append(binary.LittleEndian.AppendUint16(b, uint16(len(key))), key...)
	return place
}

func (s *shard) grow() {
	old := s.slots
	s.slots = make([]uint64, max(16, len(old)*3/2))
	s.bytes += 8 * (len(s.slots) - len(old))
	used := 0
	for _, slot := range old { // This drops the free slots with no branch for the processor to guess.
		old[used] = slot
		used += int((slot | -slot) >> 63)
	}
	for _, slot := range old[:used] {
		i := s.home(uint32(slot >> 32))
		for s.slots[i] != 0 {
			i++
			if i == len(s.slots) {
				i = 0
			}
		}
		s.slots[i] = slot
	}
}
