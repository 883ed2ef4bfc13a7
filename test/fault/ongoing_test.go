package fault_test

import "time"

// ongoing is the faults that have begun, by what they occupy.
type ongoing struct {
	site   *site
	ideal  *idealSender
	faults map[string]begun
}

type begun struct {
	stopsMail bool
	until     time.Time
	mend      func()
}

func (o ongoing) begin(f fault, lasts time.Duration) {
	o.advanceIdeal()
	o.faults[f.on] = begun{stopsMail: f.stopsMail, mend: f.begin(), until: time.Now().Add(lasts)}
}

// pass lets time go by, and mends each fault whose time is up.
func (o ongoing) pass(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		for on, f := range o.faults {
			if time.Now().After(f.until) {
				o.advanceIdeal()
				f.mend()
				delete(o.faults, on)
			}
		}
	}
}

// advanceIdeal must precede each change of the faults. The time that a mend takes counts as free, so the ceiling errs
// high.
func (o ongoing) advanceIdeal() {
	perSecond := o.site.cfg.Spec.RateLimits.SendPerSecond
	for _, f := range o.faults {
		if f.stopsMail {
			perSecond = 0
		}
	}
	o.ideal.sendUntil(o.site.nats.now(), perSecond)
}
