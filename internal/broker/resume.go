package broker

import (
	"context"
	"errors"
)

// ScanThrough is Scan, but goes on from its last record when a slow server has made it lose some.
func (s *Store) ScanThrough(ctx context.Context, scan Scan, visit func(Record) error) error {
	const fruitless = 4
	for tries := 1; ; tries++ {
		err := s.Scan(ctx, scan, func(r Record) error {
			scan.After, tries = r.Sequence, 0
			return visit(r)
		})
		if !errors.Is(err, errScanBroke) || tries == fruitless {
			return err
		}
	}
}
