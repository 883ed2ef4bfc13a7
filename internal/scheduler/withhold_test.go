package scheduler

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
)

func TestWhoMayHaveMail(t *testing.T) {
	now := time.Date(2027, 1, 12, 8, 0, 0, 0, time.UTC)
	opens := func(date string, in time.Duration, unfinished int64) []v1alpha1.PendingCohort {
		return []v1alpha1.PendingCohort{{Date: date, Opens: metav1.NewTime(now.Add(in)), Unfinished: unfinished}}
	}
	for name, c := range map[string]struct {
		sent    int64
		pending []v1alpha1.PendingCohort
		want    int64
	}{
		"before delivery":           {0, opens("today", time.Hour, 90), 0},
		"delivery has just opened":  {0, opens("today", -time.Second, 100), 100},
		"a later cohort waits":      {60, opens("today", time.Hour, 40), 60},
		"another date's has opened": {0, opens("yesterday", -time.Hour, 100), 0},
		"the day is complete":       {100, nil, 100},
	} {
		if got := mayHaveMail(v1alpha1.Day{Date: "today", Selected: 100, Sent: c.sent}, c.pending, now); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
