package window

const blockSize = 256 << 10

// arena hands out memory from blocks that outlive reset, so that a row costs no allocation.
type arena struct {
	blocks  [][]byte
	current int
}

// join returns a copy of a followed by b.
func (m *arena) join(a, b []byte) []byte {
	n := len(a) + len(b)
	if n > blockSize/8 {
		return append(append(make([]byte, 0, n), a...), b...)
	}
	if m.current < len(m.blocks) && len(m.blocks[m.current])+n > blockSize {
		m.current++
	}
	if m.current == len(m.blocks) {
		m.blocks = append(m.blocks, make([]byte, 0, blockSize))
	}
	block := append(append(m.blocks[m.current], a...), b...)
	m.blocks[m.current] = block
	return block[len(block)-n : len(block) : len(block)]
}

// reset keeps only the blocks that were just in use, so memory goes back after a burst.
func (m *arena) reset() {
	used := min(m.current+1, len(m.blocks))
	clear(m.blocks[used:])
	m.blocks, m.current = m.blocks[:used], 0
	for i := range m.blocks {
		m.blocks[i] = m.blocks[i][:0]
	}
}
