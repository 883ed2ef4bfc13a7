package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/tools/inspect"
)

func TestPlanFindsTheLowestLimits(t *testing.T) {
	w := newWorld(t, 3000)
	w.sql(`UPDATE users SET unsubscribed = true WHERE id > 2700`)
	w.sql(`UPDATE users SET time_zone = iif(id <= 900, 'Asia/Tokyo', 'America/New_York')`)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = 6*time.Minute, time.Minute
	})
	// New York moves its clocks that night.
	plan := decode[inspect.Plan](w.run(0, "plan", "--date", "2027-03-14", "-o", "json"))
	if len(plan.Cohorts) != 2 || plan.Cohorts[1].Expected != 1800 ||
		plan.Cohorts[1].Target.Format("15:04Z07") != "12:00Z" || plan.Filtered["unsubscribed"] != 300 {
		t.Fatalf("got %+v", plan)
	}
	if plan.Enough.SendPerSecond != 33 { // 1,800 in the 55 seconds before the reserve.
		t.Errorf("sendPerSecond %d would be enough, want 33", plan.Enough.SendPerSecond)
	}

	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.RateLimits = plan.Enough })
	w.run(0, "plan").says(`2,700 of 3,000 readers`, `unsubscribed +300 +10.0%`, `900 .* Asia/Tokyo`,
		"Recommender load.*\n.*[┤┼]", `sendPerSecond +33 +33`)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.RateLimits.SendPerSecond = 20 })
	w.run(3, "plan").says(`send stage would finish 3\ds after`)

	ids := decode[[]string](w.run(0, "plan", "--ids", "-o", "json"))
	if lines := strings.Fields(w.run(0, "plan", "--ids").stdout.String()); len(ids) != 2700 || ids[2699] != "2700" ||
		!slices.Equal(ids, lines) {
		t.Errorf("listed %d and %d ids, want the same 2,700", len(ids), len(lines))
	}
	if w.asked.Load() > 0 {
		t.Error("plan asked the recommender")
	}
}
