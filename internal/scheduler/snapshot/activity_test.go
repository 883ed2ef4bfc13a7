package snapshot

import (
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
)

func TestActivityStaysSmallAndLosesNothing(t *testing.T) {
	const steps, step = 5000, 5 * time.Second
	s := &Snapshot{At: time.Now()}
	for n := range int64(steps) {
		now, days := s.At.Add(step), []v1alpha1.Day{{Date: "2027-01-12", Sent: 3 * (n + 1)}}
		s.Activity, s.At, s.Days = activity(s, now, days), now, days
	}
	var sent int64
	for _, a := range s.Activity {
		if sent += a.Sent; a.Length() > 3*steps*step/maxActivity {
			t.Fatalf("one stretch lasts %s: the history is not coarsened evenly", a.Length())
		}
	}
	if len(s.Activity) != maxActivity || sent != 3*steps {
		t.Errorf("%d stretches hold %d mails, want %d and %d", len(s.Activity), sent, maxActivity, 3*steps)
	}
	if left := activity(s, s.At.Add(activityLife+step), s.Days); len(left) > 0 {
		t.Errorf("%d stretches outlived their time", len(left))
	}
}
