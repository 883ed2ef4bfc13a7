package ledger

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"

	json "github.com/go-json-experiment/json/v1" // The standard API, decoding twice as fast.

	"daybreak.email/daybreak/internal/broker"
	"daybreak.email/daybreak/internal/trouble"
)

const (
	// formatVersion is the format of what the ledger stores.
	formatVersion = 1
	// MaxChunk is the most readers that an entry can hold.
	MaxChunk = 255
)

// stored is an Entry as JSON. Most readers of a chunk fare alike, so each
// distinct Progress is written once, and a reader is one byte that points at it.
type stored struct {
	Version int `json:"v"`
	*Entry
	Progress []Progress `json:"progress"`
	Of       []byte     `json:"of"`
}

func encodeEntry(key Key, e *Entry, replaces uint64) (broker.Record, error) {
	s := stored{Version: formatVersion, Entry: e, Of: make([]byte, len(e.Readers))}
	for i, p := range e.Readers {
		at := slices.Index(s.Progress, p)
		if at < 0 {
			at, s.Progress = len(s.Progress), append(s.Progress, p)
		}
		s.Of[i] = byte(at)
	}
	data, dataErr := json.Marshal(s)
	note, noteErr := json.Marshal(e.Tally())
	return broker.Record{Key: key.record(), Note: string(note), Data: data, Sequence: replaces}, errors.Join(dataErr, noteErr)
}

func decodeEntry(r broker.Record) (*Entry, error) {
	s := stored{Entry: &Entry{}}
	err := json.Unmarshal(r.Data, &s)
	if s.Version > formatVersion {
		return nil, errNewer(s.Version)
	}
	if err == nil && (len(s.Of) != len(s.IDs) || len(s.Of) == 0 || int(slices.Max(s.Of)) >= len(s.Progress)) {
		err = errors.New("its readers and states do not match")
	}
	if err != nil {
		return nil, fmt.Errorf("ledger entry %s is damaged: %w", r.Key, err)
	}
	s.Readers = make([]Progress, len(s.Of))
	for i, at := range s.Of {
		s.Readers[i] = s.Progress[at]
	}
	return s.Entry, nil
}

func errNewer(version int) error {
	return trouble.Stall("LedgerTooNew", "the ledger has format %d and this program reads up to %d: run the newer release", version, formatVersion)
}

// A census or a cohort can list thousands of zone values, so they are stored as gzipped JSON.

func zip(value any) ([]byte, error) {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	err := errors.Join(json.NewEncoder(w).Encode(value), w.Close())
	return out.Bytes(), err
}

func unzip(data []byte, into any) error {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(r, 64<<20)).Decode(into)
}
