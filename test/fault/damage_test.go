package fault_test

import (
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/test/rig/testenv"
)

// damageARecord leaves the schedulers unable to read the ledger, while the workers go on.
func (s *site) damageARecord() (mend func()) {
	write := func(value string) {
		testenv.Await(s.T, "the ledger to take a write", func() bool {
			b, err := broker.Connect(s.cfg, s.secrets)
			if err == nil {
				defer b.Close()
				_, err = b.Ledger.Put(s.Context(),
					broker.Record{Key: "meta.watched", Data: []byte(value), Sequence: broker.AnySequence})
			}
			return err == nil
		})
	}
	write("{")
	return func() { write(`"0001-01-01T00:00:00Z"`) } // Schedulers keep the latest time that they have seen.
}
