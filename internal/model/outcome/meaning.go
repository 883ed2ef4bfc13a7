package outcome

var reasonMeanings = map[Reason]string{
	ReasonGone:                     "the audience query does not return them",
	ReasonIDIsNull:                 "id is NULL",
	ReasonSuspended:                "their account is suspended",
	ReasonInactive:                 "last_active_at is older than spec.audience.activeWithinDays",
	ReasonNotDue:                   "the query's due column is false",
	ReasonUnsubscribedIsNull:       "unsubscribed is NULL, and doubt means no mail",
	ReasonSuspendedIsNull:          "suspended is NULL, and doubt means no mail",
	ReasonLastActiveIsNull:         "last_active_at is NULL",
	ReasonDueIsNull:                "due is NULL",
	ReasonUnsubscribedIsUnreadable: "unsubscribed is text that means neither yes nor no, and doubt means no mail",
	ReasonSuspendedIsUnreadable:    "suspended is text that means neither yes nor no, and doubt means no mail",
	ReasonDueIsUnreadable:          "due is text that means neither yes nor no",

	ReasonUnsubscribed: "they have unsubscribed",
	ReasonBounced:      "their address bounced for good",
	ReasonComplained:   "they reported a digest as spam",

	ReasonNotADigestDay: "spec.schedule.days leaves out this weekday",
	ReasonBeforeLedger:  "their delivery window had opened before this ledger began",
	ReasonNotYet:        "their zone's turn has not come yet",
	ReasonNotPlanned: "their zone was not selected in time: the campaign was suspended or stopped, " +
		"or the zone was new",
	ReasonChangedSince: "their row passes now, but did not, or had another zone, when their zone was selected",

	ReasonNoItems:      "the recommender had nothing for them",
	ReasonItemsMissing: "the recommender had nothing for them, at a time when it had lost other readers' items",
	ReasonTooFewItems:  "the recommender had fewer than spec.recommender.minItems",
	ReasonDailyLimit:   "the limit in spec.safety was used up, and the most recently active go first",
	ReasonCancelled:    "a person cancelled the date",

	ReasonInvalidAddress: "their email column is not an address that can be mailed",
	ReasonDuplicateID:    "the query returns several rows with their id",
	ReasonRowTooLarge:    "their row is too large",
	ReasonRowRejected:    "the audience query fails on a value in their row, such as a bad cast",

	ReasonRecommenderError:   "the recommender kept failing for them",
	ReasonRecommenderTimeout: "the recommender kept timing out for them",
	ReasonReplyTooLarge:      "the recommender's reply for them is too large",
	ReasonReplyMalformed:     "the recommender's reply for them is not JSON of the expected form",
	ReasonItemsPathMissing:   "the recommender's reply for them has no list where the items should be",
	ReasonInvalidItem:        "one of their items has the wrong form, or no id",

	ReasonBlankItems:         "their items lack the fields that the templates read",
	ReasonEmptySubject:       "the subject came out empty",
	ReasonEmptyUnsubscribe:   "a value in the unsubscribe link was empty",
	ReasonInvalidUnsubscribe: "the unsubscribe link did not come out as a URL",
	ReasonTemplateError:      "the template failed on their row or items",
	ReasonTemplateLimit:      "the template did too much work on their row or items",
	ReasonTooLarge:           "a part of their mail came out too large",
	ReasonError:              "an error that has no reason of its own",

	ReasonAddressRejected:    "the provider refused the address",
	ReasonMessageRejected:    "the provider refused the mail",
	ReasonMessageTooLarge:    "the mail is larger than the provider takes",
	ReasonNeedsSMTPUTF8:      "their address is not ASCII before the @, and the relay takes only ASCII",
	ReasonDropped:            "the provider took the mail, and then discarded it",
	ReasonDroppedInvalid:     "the provider discarded the mail, since it holds the address to be invalid",
	ReasonDroppedSpamContent: "the provider discarded the mail as spam",
	ReasonDroppedOverQuota:   "the provider discarded the mail, since the account's quota was used up",

	ReasonNeverSelected: "it went stale before their zone was selected",
	ReasonNotGenerated:  "it went stale before the recommender was asked",
	ReasonNotSent:       "it went stale before the provider took it",

	ReasonReplyLost:      "the provider's reply was lost, so it may have the mail",
	ReasonProviderError:  "the provider answered with an error, but may have the mail",
	ReasonSenderLost:     "the sender died during its call, so the provider may have the mail",
	ReasonLedgerLost:     "the ledger was lost while their delivery window was open",
	ReasonLedgerRestored: "the ledger was restored from a copy, and they may have been mailed since",
}
