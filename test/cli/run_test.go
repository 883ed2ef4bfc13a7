package cli

import (
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
)

func TestARenamedCampaignMailsNobodyAgain(t *testing.T) {
	w := newWorld(t, 3)
	w.run(0, "run", "--send-now")
	text, err := os.ReadFile(w.manifest)
	must(t, err)
	write(t, w.manifest, regexp.MustCompile(`(?m)^  name: `+w.bundle().Config.Name+`$`).ReplaceAllString(string(text),
		"  name: renamed"))
	w.run(1, "run", "--send-now").says("holds the ledger of campaign", "renamed")
	if len(w.received()) != 3 {
		t.Errorf("the provider has %d mails", len(w.received()))
	}
}

func TestADayThatAWrongURLSkippedCanBeSentAfterAll(t *testing.T) {
	w := newWorld(t, 4)
	w.setup.PerReader = true
	healthy := w.setup
	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.Recommender.HTTP.URL += "/nowhere" })
	w.run(3, "run", "--send-now").says("run it again to send to them", "items for nobody")

	w.setup = healthy
	w.save()
	w.sql(`UPDATE users SET unsubscribed = true WHERE id = 4`)
	w.run(0, "resend", "--date", w.today, "--skipped", "--yes").says("queued 4 readers")
	w.run(0, "run", "--send-now")
	if len(w.received()) != 3 || w.mailsTo(4) != 0 {
		t.Errorf("the provider has %d mails, %d of them to the reader who left", len(w.received()), w.mailsTo(4))
	}
}

func TestSendingNowFailsOnAnEmptyTableAndSendsOnceItIsFilled(t *testing.T) {
	w := newWorld(t, 30)
	use := func(query string) {
		w.edit(func(s *v1alpha1.DigestCampaignSpec) {
			s.Recommender.HTTP, s.Recommender.SQL = nil, &v1alpha1.SQLRecommender{Query: query}
		})
	}
	const picks = "SELECT user_id, title, url FROM picks WHERE user_id IN (:ids)"
	w.sql(`CREATE TABLE picks (user_id integer, title text, url text)`)
	use(picks + " LIMIT 10")
	w.run(3, "check").says("remove the LIMIT")
	w.run(1, "run", "--send-now").says("remove the LIMIT")
	use(picks)
	w.run(3, "run", "--send-now").says("items for nobody")
	w.run(3, "run", "--send-now").says("items for nobody")
	w.sql(`INSERT INTO picks SELECT id, 'A post', 'https://example.com/1' FROM users`)
	w.run(0, "run", "--send-now")
	if len(w.received()) != 30 {
		t.Errorf("the provider has %d mails", len(w.received()))
	}
}

func TestSendingNowFailsIfItsWriteBackIsLeft(t *testing.T) {
	w := newWorld(t, 3)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		s.WriteBack = &v1alpha1.WriteBack{
			URLSecretRef: s.Audience.URLSecretRef, OnSent: "INSERT INTO sent VALUES (:id)",
		}
	})
	w.run(1, "run", "--send-now").says("spec.writeBack.onSent")
	w.sql(`CREATE TABLE sent (id integer)`)
	w.run(0, "run", "--send-now")
	var rows int
	must(t, w.db.DB.QueryRow(`SELECT count(DISTINCT id) FROM sent`).Scan(&rows))
	if rows != 3 || len(w.received()) != 3 {
		t.Errorf("there are %d rows for %d mails", rows, len(w.received()))
	}
}

func TestOneRejectedRowDoesNotFailEveryLaterRun(t *testing.T) {
	w := newWorld(t, 2)
	w.sql(`CREATE TABLE sent (id integer CHECK (id <> 1)); UPDATE users SET suspended = id = 2`)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		s.WriteBack = &v1alpha1.WriteBack{
			URLSecretRef: s.Audience.URLSecretRef, OnSent: "INSERT INTO sent VALUES (:id)",
		}
	})
	w.run(1, "run", "--send-now")
	w.sql(`UPDATE users SET suspended = false`)
	w.run(0, "run", "--send-now")
}

func TestAClosedTerminalStopsARunGracefully(t *testing.T) {
	// Under nohup the run would inherit an ignored SIGHUP. One that is handled here has its default there.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	_, run := slowRun(t)
	must(t, run.cmd.Process.Signal(syscall.SIGHUP))
	time.Sleep(time.Millisecond)
	_ = run.cmd.Process.Signal(syscall.SIGHUP) // The run may have ended by now.
	run.wait(1).says("run it again")
}

func TestSendingNowFailsIfMostReadersDo(t *testing.T) {
	w := newWorld(t, 30)
	w.sql(`ALTER TABLE users DROP COLUMN unsubscribed; ALTER TABLE users ADD COLUMN unsubscribed boolean`)
	w.run(3, "run", "--send-now").says("unsubscribedIsNull")
	w.sql(`UPDATE users SET unsubscribed = false; UPDATE users SET email = 'none' || id WHERE id > 5`)
	w.run(3, "run", "--send-now").says("25 readers were missed")
	w.wantMails(5)
}

func TestCheckFindsTheFewReadersWhoHaveItems(t *testing.T) {
	w := newWorld(t, 400)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		const newest = "SELECT id AS user_id, 'A post' AS title, 'https://example.com/1' AS url FROM users " +
			"WHERE id > 380 AND id IN (:ids)"
		s.Recommender.HTTP, s.Recommender.SQL = nil, &v1alpha1.SQLRecommender{Query: newest}
	})
	w.run(0, "check")
}
