package webhook

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/provider"
)

// maxRef is far above any real ref.
const maxRef = 128

var (
	plainKinds = map[string]outcome.EventKind{
		"delivered": outcome.EventDelivered, "spamreport": outcome.EventComplained,
		"unsubscribe": outcome.EventUnsubscribed,
	}
	dropKinds = map[string]outcome.EventKind{
		"Bounced Address": outcome.EventBounced, "Invalid": outcome.EventBounced,
		"Spam Reporting Address": outcome.EventComplained, "Unsubscribed Address": outcome.EventUnsubscribed,
	}
	dropReasons = map[string]outcome.Reason{
		"Bounced Address":                   outcome.ReasonBounced,
		"Spam Reporting Address":            outcome.ReasonComplained,
		"Unsubscribed Address":              outcome.ReasonUnsubscribed,
		"Invalid":                           outcome.ReasonDroppedInvalid,
		"Spam Content":                      outcome.ReasonDroppedSpamContent,
		"Recipient List over Package Quota": outcome.ReasonDroppedOverQuota,
	}
)

// decode returns a batch's events that are about the campaign. The account's
// other mail may give any field any type, so nothing else about a batch is an error.
func decode(body []byte, cfg *campaign.Config) ([]provider.Event, error) {
	text := string(body)
	batch := gjson.Parse(text)
	if !batch.IsArray() || !gjson.Valid(text) {
		return nil, errors.New("the body is not a JSON array")
	}
	var events []provider.Event
	id := cfg.ID()
	batch.ForEach(func(_, object gjson.Result) bool {
		fields := object.Map()
		ref := fields["daybreak_ref"].Str
		if ours := fields["daybreak_campaign"].Str == id && ref != "" && len(ref) <= maxRef; ours ||
			isDelayedBounce(fields) {
			event := provider.Event{
				Ref: ref, Address: fields["email"].Str, At: time.Unix(fields["timestamp"].Int(), 0).UTC(),
			}
			if now := time.Now().UTC(); event.At.Unix() <= 0 || event.At.After(now) {
				event.At = now.Truncate(time.Second)
			}
			event.Kind, event.Earlier = kindOf(fields, cfg)
			if fields["event"].Str == "dropped" {
				event.Dropped = cmp.Or(dropReasons[fields["reason"].Str], outcome.ReasonDropped)
			}
			if event.Kind == outcome.EventClicked {
				event.URL = fields["url"].Str
			}
			events = append(events, event)
		}
		return true
	})
	return events, nil
}

// isDelayedBounce reports whether an event is a hard bounce that came after the mail server had accepted the mail.
// SendGrid no longer knows which mail that was, so an event that says anything of its mail is about another.
func isDelayedBounce(fields map[string]gjson.Result) bool {
	for _, name := range []string{"daybreak_campaign", "daybreak_ref", "sg_message_id", "category"} {
		if fields[name].String() != "" {
			return false
		}
	}
	return fields["event"].Str == "bounce" && fields["type"].Str == "bounce" && fields["email"].Str != ""
}

func kindOf(fields map[string]gjson.Result, cfg *campaign.Config) (kind outcome.EventKind, earlier bool) {
	name, unsubscribe := fields["event"].Str, cfg.Spec.Unsubscribe
	ourGroup := unsubscribe.SendGridGroupID != 0 && fields["asm_group_id"].Int() == unsubscribe.SendGridGroupID
	switch {
	case plainKinds[name] != "":
		return plainKinds[name], false
	case name == "open" && !fields["sg_machine_open"].Bool():
		return outcome.EventOpened, false
	case name == "click" && (unsubscribe.Builtin == nil || !strings.HasPrefix(fields["url"].Str,
		strings.TrimRight(unsubscribe.Builtin.BaseURL, "/")+"/unsubscribe/")):
		return outcome.EventClicked, false
		// A block is about the sender or the moment, not the address.
	case name == "bounce" && fields["type"].Str == "bounce":
		return outcome.EventBounced, false
	case name == "bounce":
		return outcome.EventBlocked, false
	case name == "dropped" && dropKinds[fields["reason"].Str] != "":
		return dropKinds[fields["reason"].Str], true
	case name == "group_unsubscribe" && ourGroup:
		return outcome.EventUnsubscribed, false
	case name == "group_resubscribe" && ourGroup:
		return outcome.EventResubscribed, false
	}
	return outcome.EventAccepted, false
}
