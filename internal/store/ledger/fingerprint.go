package ledger

// Fingerprint is the start of a keyed hash. It recognises an address or a link without holding it.
type Fingerprint [8]byte

// Fingerprints holds one Fingerprint for each position of a chunk.
type Fingerprints []byte

// Set stores the fingerprint of a position.
func (f *Fingerprints) Set(at int, value Fingerprint) {
	if missing := (at+1)*len(value) - len(*f); missing > 0 {
		*f = append(*f, make([]byte, missing)...)
	}
	copy((*f)[at*len(value):], value[:])
}

// At returns the fingerprint of a position, which is zero if none was set.
func (f Fingerprints) At(at int) (value Fingerprint) {
	copy(value[:], f[min(at*len(value), len(f)):])
	return value
}
