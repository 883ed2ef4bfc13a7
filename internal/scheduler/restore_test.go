package scheduler

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/store/ledger"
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

func TestJudgingTheLedger(t *testing.T) {
	known := ledger.Identity{Since: noon}
	older, newer := ledger.Identity{Since: noon.Add(-1)}, ledger.Identity{Since: noon.Add(1)}
	doubted := ledger.Identity{Since: noon, Doubted: true}
	for name, c := range map[string]struct {
		evidence
		want finding
	}{
		"a first start":                  {evidence{}, ledgerNew},
		"as last seen":                   {evidence{stored: known, known: noon}, ledgerWhole},
		"the status was lost":            {evidence{stored: known}, ledgerWhole},
		"an empty broker":                {evidence{known: noon}, ledgerLost},
		"a copy of an earlier identity":  {evidence{stored: older, known: noon}, ledgerRestored},
		"a copy of this identity":        {evidence{stored: known, known: noon, lostWrites: true}, ledgerRestored},
		"a doubt in the permit":          {evidence{stored: known, known: noon, permitDoubted: true}, ledgerRestored},
		"a doubt in the ledger":          {evidence{stored: doubted, known: noon}, ledgerRestored},
		"a doubt, and no status":         {evidence{stored: doubted}, ledgerRestored},
		"another scheduler has renewed":  {evidence{stored: newer, known: noon}, ledgerWhole},
		"a doubt of the former identity": {evidence{stored: newer, known: noon, permitDoubted: true}, ledgerWhole},
	} {
		if got := c.judge(); got != c.want {
			t.Errorf("%s: got finding %d, want %d", name, got, c.want)
		}
	}
}
