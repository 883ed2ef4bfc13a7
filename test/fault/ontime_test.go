package fault_test

import (
	"testing"
	"time"

	"daybreak.email/daybreak/test/rig/world"
)

// idealSender has every digest ready, sends at the rate limit whenever the faults allow any mail, takes the cohort
// that is due first, and resumes at once. No real sender could have more mail on time.
type idealSender struct {
	delivery time.Duration
	// left is each cohort's unsent mail.
	left []float64
	// at is how far it has come.
	at     time.Time
	onTime float64
	// stopped is how long it could send nothing.
	stopped time.Duration
}

func newIdealSender(st storm) *idealSender {
	ideal := &idealSender{delivery: st.delivery, left: make([]float64, st.cohorts), at: st.opens()}
	for cohort := range ideal.left {
		ideal.left[cohort] = float64(st.readers) / float64(st.cohorts)
	}
	return ideal
}

// sendUntil sends at so many mails a second, up to an instant.
func (i *idealSender) sendUntil(until time.Time, perSecond int32) {
	const step = 10 * time.Millisecond
	for ; i.at.Before(until); i.at = i.at.Add(step) {
		if perSecond == 0 {
			i.stopped += step
		}
		mails := float64(perSecond) * step.Seconds()
		for cohort, left := range i.left {
			if target := targetOf(cohort); i.at.Before(target) && !i.at.Before(target.Add(-i.delivery)) {
				sent := min(left, mails)
				i.left[cohort], i.onTime, mails = left-sent, i.onTime+sent, mails-sent
			}
		}
	}
}

func targetOf(cohort int) time.Time { return world.Target.Add(time.Duration(cohort) * time.Minute) }

func TestTheCeilingIsWhatTheTimeBetweenFaultsAllows(t *testing.T) {
	st := storm{readers: 2000, cohorts: 2, delivery: 2 * time.Minute}
	// At ten a second, the first cohort gets 30 s of its two minutes, and the second the minute after.
	ideal := newIdealSender(st)
	ideal.sendUntil(st.opens().Add(90*time.Second), 0)
	ideal.sendUntil(st.closes().Add(time.Hour), 10)
	if ideal.onTime < 899 || ideal.onTime > 901 || ideal.stopped != 90*time.Second {
		t.Errorf("%.0f are on time, after a stop of %s: want 900 and 90 s", ideal.onTime, ideal.stopped)
	}
}
