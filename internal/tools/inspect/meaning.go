package inspect

import (
	"cmp"
	"maps"
	"slices"

	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/ledger"
)

// meanings puts the commoner reasons into words.
var meanings = map[string]string{
	reasonNotADigestDay: "spec.schedule.days leaves out this weekday",
	reasonBeforeLedger:  "their delivery window had opened before this ledger began",
	reasonNotYet:        "their zone's turn has not come yet",
	reasonNotPlanned:    "their zone was not selected in time: the campaign was suspended or stopped, or the zone was new",
	reasonChangedSince:  "their row passes now, but did not, or had another zone, when their zone was selected",

	audience.Gone:        "the audience query does not return them",
	"unsubscribed":       "they have unsubscribed",
	"suspended":          "their account is suspended",
	"inactive":           "last_active_at is older than spec.audience.activeWithinDays",
	"notDue":             "the query's due column is false",
	"unsubscribedIsNull": "unsubscribed is NULL, and doubt means no mail",
	"suspendedIsNull":    "suspended is NULL, and doubt means no mail",
	"lastActiveIsNull":   "last_active_at is NULL",
	"dueIsNull":          "due is NULL",
	"invalidAddress":     "their email column is not an address that can be mailed",
	"duplicateID":        "the query returns several rows with their id",
	"rowTooLarge":        "their row is too large",
	"rowRejected":        "the audience query fails on a value in their row, such as a bad cast",
	"bounced":            "their address bounced for good",
	"complained":         "they reported a digest as spam",

	"unsubscribedIsUnreadable": "unsubscribed is text that means neither yes nor no, and doubt means no mail",
	"suspendedIsUnreadable":    "suspended is text that means neither yes nor no, and doubt means no mail",
	"dueIsUnreadable":          "due is text that means neither yes nor no",
	ledger.ReasonItemsMissing:  "the recommender had nothing for them, at a time when it had lost other readers' items",

	ledger.ReasonNoItems: "the recommender had nothing for them",
	"tooFewItems":        "the recommender had fewer than spec.recommender.minItems",
	"recommenderError":   "the recommender kept failing for them",
	"recommenderTimeout": "the recommender kept timing out for them",
	"blankItems":         "their items lack the fields that the templates read",
	"emptySubject":       "the subject came out empty",
	"emptyUnsubscribe":   "a value in the unsubscribe link was empty",
	"templateError":      "the template failed on their row or items",
	"dailyLimit":         "the limit in spec.safety was used up, and the most recently active go first",
	"addressRejected":    "the provider refused the address",
	"messageRejected":    "the provider refused the mail",
	"replyLost":          "the provider's reply was lost, so it may have the mail",
	"providerError":      "the provider answered with an error, but may have the mail",

	ledger.ReasonCancelled:      "a person cancelled the date",
	ledger.ReasonSenderLost:     "the sender died during its call, so the provider may have the mail",
	ledger.ReasonLedgerRestored: "the ledger was restored from a copy, and they may have been mailed since",
	ledger.ReasonNotGenerated:   "it went stale before the recommender was asked",
	ledger.ReasonNotSent:        "it went stale before the provider took it",
}

// Meaning returns a reason, followed by what it means if that is known.
func Meaning(reason string) string {
	if meaning, ok := meanings[reason]; ok {
		return reason + ": " + meaning
	}
	return reason
}

// Detail describes an outcome beyond its state.
func (o Outcome) Detail() string {
	detail := Meaning(o.Reason)
	switch {
	case o.underWay():
		detail = "due by " + o.Target.Format("15:04")
	case o.Late:
		detail = "after the target, " + o.Target.Format("15:04")
	case o.State == ledger.Sent:
		detail = "on time"
	}
	for _, event := range o.Events {
		detail += ", " + event
	}
	return detail
}

// Outlook says when the next digest is due, or why none is.
func (e *Explanation) Outlook() string {
	switch {
	case e.Obstacle != "":
		return "No digest is due (" + Meaning(e.Obstacle) + ")."
	case e.Suspended:
		return "No digest is due while the campaign is suspended."
	case e.Next.IsZero():
		return "No digest is due in the next five weeks."
	case e.BeyondLimit:
		return "On " + e.Next.Format("Monday 2 January") + " the limit in spec.safety goes to more recently active " +
			"readers. They get a digest only if those leave some of it unused."
	}
	return "The next digest is due by " + e.Next.Format("15:04 on Monday 2 January") + ", their time."
}

// Largest returns the reasons of some counts, largest first.
func Largest(counts map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}
