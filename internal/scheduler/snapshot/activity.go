package snapshot

import (
	"slices"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/schedule"
)

const (
	// activityLife covers a date from the first zone's lead window to the last zone's midnight.
	activityLife = 72 * time.Hour
	maxActivity  = 720
)

// Activity is the work of a stretch of time.
type Activity struct {
	schedule.Span
	Generated int64 `json:"generated,omitempty"`
	Sent      int64 `json:"sent,omitempty"`
}

// activity adds to a snapshot's history what the counts have gained since.
func activity(previous *Snapshot, now time.Time, days []v1alpha1.Day) []Activity {
	latest := Activity{Span: schedule.Span{From: previous.At, To: now}}
	for _, day := range days {
		var before v1alpha1.Day
		if i := slices.IndexFunc(previous.Days, func(d v1alpha1.Day) bool { return d.Date == day.Date }); i >= 0 {
			before = previous.Days[i]
		}
		latest.Generated += max(0, day.Generated-before.Generated)
		latest.Sent += max(0, day.Sent-before.Sent)
	}
	all := slices.DeleteFunc(slices.Clone(previous.Activity), func(a Activity) bool {
		return now.Sub(a.To) > activityLife
	})
	if latest.Generated+latest.Sent > 0 {
		all = append(all, latest)
	}
	if len(all) > maxActivity {
		return coarsen(all)
	}
	return all
}

// coarsen joins the two neighbours that together are shortest, which loses the least detail.
func coarsen(all []Activity) []Activity {
	length := func(i int) time.Duration { return all[i+1].To.Sub(all[i].From) }
	at := 0
	for i := range len(all) - 1 {
		if length(i) < length(at) {
			at = i
		}
	}
	first, second := &all[at], all[at+1]
	first.To, first.Generated, first.Sent = second.To, first.Generated+second.Generated, first.Sent+second.Sent
	return slices.Delete(all, at+1, at+2)
}
