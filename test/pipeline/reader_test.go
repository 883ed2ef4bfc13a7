package pipeline_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/test/rig"
)

func TestOneMalformedAddressFailsAlone(t *testing.T) {
	run(t, 100, func(r *rig.Rig) {
		r.Exec(`UPDATE users SET email = 'reader 37@@example.com' WHERE id = 37`)
		deliver(r)
		wantDay(r, 99, nil, counts{"invalidAddress": 1})
		if slices.ContainsFunc(r.Asks(), func(a rig.Ask) bool { return a.ID == 37 }) {
			r.Error("the recommender was asked about a reader who cannot be mailed")
		}
	})
}

func TestFilteredReadersCostNothing(t *testing.T) {
	run(t, 7, func(r *rig.Rig) {
		r.Exec(`UPDATE users SET last_active_at = NULL WHERE id = 1;
			UPDATE users SET unsubscribed = NULL WHERE id = 2;
			UPDATE users SET suspended = NULL WHERE id = 3;
			UPDATE users SET last_active_at = '2026-11-27 00:00:00' WHERE id = 4;
			UPDATE users SET unsubscribed = true WHERE id = 5;
			UPDATE users SET suspended = true WHERE id = 6;
			UPDATE users SET last_active_at = '2026-11-29 00:00:00' WHERE id = 7`)
		deliver(r)
		wantDay(r, 1, nil, nil)
		want := counts{
			"lastActiveIsNull": 1, "unsubscribedIsNull": 1, "suspendedIsNull": 1, "inactive": 1, "unsubscribed": 1,
			"suspended": 1,
		}
		if got := r.Day(today).Filtered; !maps.Equal(got, want) {
			r.Errorf("filtered is %v, want %v", got, want)
		}
		if asks := r.Asks(); len(asks) != 1 || asks[0].ID != 7 {
			r.Errorf("the recommender was asked %v, want only about reader 7", asks)
		}
	})
}

func TestTheRowAtTheTimeOfSendingDecides(t *testing.T) {
	run(t, 10, func(r *rig.Rig) {
		r.Start()
		r.Until(opens)
		if d := r.Day(today); d.Generated != 10 || d.Sent > 0 {
			r.Fatalf("want every digest generated and none sent; the status has %+v", d)
		}
		r.Exec(`UPDATE users SET unsubscribed = true WHERE id = 1;
			DELETE FROM users WHERE id = 2;
			UPDATE users SET suspended = true WHERE id = 3;
			UPDATE users SET unsubscribed = NULL WHERE id = 4;
			UPDATE users SET email = 'moved@example.com', name = 'Moved' WHERE id = 5`)
		r.Until(target)

		wantDay(r, 6, counts{"unsubscribed": 1, "gone": 1, "suspended": 1, "unsubscribedIsNull": 1}, nil)
		wantNoMail(r, 1, 2, 3, 4, 5)
		if !slices.ContainsFunc(r.Mails(), func(m inbox.Mail) bool {
			return m.To == "moved@example.com" && strings.Contains(m.HTML, "<p>Moved</p><h2>For 5</h2>")
		}) {
			r.Error("reader 5's digest did not go to the new address")
		}
	})
}

// A new sender at this rate reads one row, and has read no other to show that the query works.
func TestABadRowThatANewSenderReadsFirstHoldsUpNobody(t *testing.T) {
	rig.Run(t, "2027-01-12 01:00", func(r *rig.Rig) {
		r.Add(30, "UTC")
		r.Edit(func(s *spec) {
			s.Shards, s.RateLimits.SendPerSecond = 1, 1
			// SQLite refuses so large a blob.
			s.Audience.Query = `SELECT *, length(zeroblob(iif(name = 'poison', 2e9, 1))) AS size FROM users`
		})
		r.Start()
		r.Until("2027-01-12 06:50")
		r.Exec(`UPDATE users SET name = 'poison' WHERE id = 1`)
		r.Until("2027-01-12 08:00")
		if day := r.Day("2027-01-12"); day.OnTime != 29 || day.Reasons["rowRejected"] != 1 {
			r.Errorf("want 1 failed, and the rest on time; the status has %+v", day)
		}
	})
}

func TestAReaderWithNoWayToLeaveIsNotMailed(t *testing.T) {
	run(t, 3, func(r *rig.Rig) {
		r.Exec(`UPDATE users SET unsubscribe_token = NULL WHERE id = 2`)
		deliver(r)
		wantDay(r, 2, nil, counts{"emptyUnsubscribe": 1})
		wantNoMail(r, 2)
	})
}

// run checks the status for the address.
func TestAnAddressInTheZoneColumnStaysOutOfTheStatus(t *testing.T) {
	run(t, 2, func(r *rig.Rig) {
		r.Exec(`UPDATE users SET time_zone = email`)
		deliver(r)
		wantDay(r, 2, nil, nil)
		if got := r.Status().Audience.UnreadableZones; !maps.Equal(got, counts{"[address]": 2}) {
			r.Errorf("the unreadable zones are %v", got)
		}
	})
}
