package day_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig"
)

func withID(expression string) func(*spec) {
	return func(s *spec) {
		s.Audience.Query = strings.Replace(sample.AudienceQuery, "SELECT id", "SELECT "+expression+" AS id", 1)
	}
}

func TestRemovingACastOfTheIDMailsEveryoneOnce(t *testing.T) {
	rig.Run(t, "2027-01-12 01:00", func(r *rig.Rig) {
		r.Add(5, "UTC")
		r.Add(145, "Europe/Lisbon")
		r.Exec(`UPDATE users SET time_zone = 'America/Sao_Paulo' WHERE id > 10`)
		r.Edit(func(s *spec) { s.Shards = 16 })
		r.Edit(withID("CAST(id AS TEXT)"))
		r.Start()
		r.Until("2027-01-12 03:00")
		r.Edit(withID("id"))
		r.Until("2027-01-12 11:10")
		wantAllOnTime(r, "2027-01-12", 150)
		if got := len(r.Mails()); got != 150 {
			r.Errorf("the provider got %d mails", got)
		}
	})
}

func TestABrokenQueryLeavesNoReaderUncounted(t *testing.T) {
	rig.Run(t, "2027-01-12 01:00", func(r *rig.Rig) {
		r.Poll = 5 * time.Minute
		r.Add(5, "UTC")
		r.Add(50, "America/Los_Angeles")
		r.Start()
		r.Until("2027-01-12 09:00")
		r.Edit(withID("typo"))
		r.Until("2027-01-12 09:10")
		if d := r.Day("2027-01-12"); d.Phase == v1alpha1.PhaseComplete || d.Expected != 55 {
			r.Errorf("with a cohort still to come, the day shows %+v", d)
		}
		r.StopWorkers()
		r.Until("2027-01-12 21:00")
		r.Edit(withID("id"))
		r.StartWorkers()
		r.Until("2027-01-12 21:30")
		if d := r.Day("2027-01-12"); d.Phase != v1alpha1.PhaseComplete || d.Sent != 5 || d.Expired != 50 {
			r.Errorf("once the query is mended, the day shows %+v", d)
		}
	})
}

func TestATargetMovedIntoThePastShowsAsExpired(t *testing.T) {
	rig.Run(t, "2027-01-12 12:30", func(r *rig.Rig) {
		r.Add(50, "UTC")
		r.Edit(func(s *spec) {
			s.Schedule.TargetHour, s.Schedule.ExpireAfter = 23, metav1.Duration{Duration: time.Minute}
		})
		r.Start()
		r.Until("2027-01-12 15:00")
		r.Edit(func(s *spec) { s.Schedule.TargetHour = 14 })
		r.Until("2027-01-12 15:30")
		if d := r.Day("2027-01-12"); d.Expired != 50 || len(r.Mails()) > 0 {
			r.Errorf("the day shows %+v", d)
		}
		r.WantCondition(v1alpha1.ConditionLastDayDelivered, metav1.ConditionFalse, "ReadersMissed")
	})
}

func TestGoingLiveAgainSendsNoSurprise(t *testing.T) {
	rig.Run(t, "2027-01-12 01:00", func(r *rig.Rig) {
		r.Add(20, "UTC")
		r.Start()
		r.Until("2027-01-12 01:30")
		r.Edit(func(s *spec) { s.Mode = v1alpha1.ModeShadow })
		r.Until("2027-01-12 10:00")
		r.Edit(func(s *spec) { s.Mode = v1alpha1.ModeLive })
		r.Until("2027-01-12 10:30")
		if days := r.Status().Days; len(days) > 0 || len(r.Mails()) > 0 {
			r.Errorf("%d mails left for a target that passed in shadow mode, and the status shows %+v", len(r.Mails()),
				days)
		}
	})
}
