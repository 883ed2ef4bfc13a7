package status

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/ledger"
)

const (
	reasonNoItems = "NoItems"
	// An unfinished day is judged after half of its readers, or manyAsked, but not before fewAsked.
	// If 5% have items, 300 in a row have none on one day in five million.
	fewAsked, manyAsked = 100, 300
	// A day is short if it has items for under a quarter of the readers that its leanest recent day would
	// predict, and those are enough for that not to be chance.
	shortBy, fewPredicted = 4, 20
	// byChance is the probability below which a day without any items is not put down to chance.
	byChance = 1e-4
)

// yield is how many readers were asked about, and how many of them had items.
type yield struct{ asked, had int64 }

func yieldOf(d *v1alpha1.Day) yield {
	empty := d.Skipped[string(outcome.ReasonNoItems)] + d.Skipped[string(outcome.ReasonItemsMissing)]
	// A reader is both generated and empty if itemQuery found none of their items.
	had := min(d.Generated+d.Skipped[string(outcome.ReasonTooFewItems)], d.Selected-empty)
	return yield{asked: had + empty, had: had}
}

func (y yield) share() float64 { return float64(y.had) / float64(y.asked) }

// usual sums up the finished days before a date, and returns the lowest share of any that had items.
func usual(days []v1alpha1.Day, before string) (all yield, leanest float64) {
	leanest = 1
	for i := range days {
		d := &days[i]
		if d.Date >= before || d.Phase != v1alpha1.PhaseComplete || d.Skipped[string(outcome.ReasonItemsMissing)] > 0 {
			continue
		}
		y := yieldOf(d)
		all.asked, all.had = all.asked+y.asked, all.had+y.had
		if y.had > 0 {
			leanest = min(leanest, y.share())
		}
	}
	return all, leanest
}

// EmptyDay returns a message if the readers of a day who got no items point to a fault. days are the recent ones.
func EmptyDay(spec *v1alpha1.DigestCampaignSpec, d *v1alpha1.Day, days []v1alpha1.Day) string {
	today := yieldOf(d)
	evidence := emptyEvidence(d, days)
	if evidence == "" || campaign.AllowsEmptyDays(&spec.Recommender) {
		return ""
	}
	fix := "check the tables of spec.recommender.sql"
	if spec.Recommender.HTTP != nil {
		fix = "check the service and its URL in spec.recommender.http, since a 404 counts as no items"
	}
	return fmt.Sprintf("%s: the recommender %s, and %s readers were skipped: %s; if such days are normal, "+
		"set spec.recommender.allowEmptyDays", d.Date, evidence, humanize.Comma(today.asked-today.had), fix)
}

func emptyEvidence(d *v1alpha1.Day, days []v1alpha1.Day) string {
	today, complete := yieldOf(d), d.Phase == v1alpha1.PhaseComplete
	past, leanest := usual(days, d.Date)
	half := max(d.Expected, d.Selected) / 2
	predicted := leanest * float64(today.asked)
	switch {
	case d.Skipped[string(outcome.ReasonItemsMissing)] > 0:
		return "had nothing any more for readers who had just had items"
	case today.asked == today.had, !complete && today.asked < min(max(half, fewAsked), manyAsked):
		return ""
	case today.had == 0 && (past.had == 0 || math.Pow(1-past.share(), float64(today.asked)) < byChance):
		return "had items for nobody"
	// Readers are asked about in the order of their zones and ids, so the first few do not speak for the rest.
	case past.had > 0 && (complete || today.asked >= half) && predicted >= fewPredicted &&
		float64(today.had*shortBy) < predicted:
		return fmt.Sprintf("had items for %.1f%% of readers, against at least %.1f%% on recent days",
			100*today.share(), 100*leanest)
	}
	return ""
}

// emptyAhead returns the message of an empty day that is unfinished, or has a target to come.
func emptyAhead(f *Facts, days []v1alpha1.Day) string {
	for i := range days {
		ahead := slices.ContainsFunc(planned(f.View), func(c *ledger.CohortProgress) bool {
			return string(c.Date) == days[i].Date && f.Now.Before(c.Target)
		})
		if message := EmptyDay(f.Spec, &days[i], days); message != "" && (ahead || days[i].Phase != v1alpha1.PhaseComplete) {
			return message
		}
	}
	return ""
}
