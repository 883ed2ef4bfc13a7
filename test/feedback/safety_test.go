package feedback

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
)

func TestDailyLimitsHoldAcrossReplicasAndRestarts(t *testing.T) {
	run(t, 2000, func(l *loop) {
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) {
			spec.Safety.MaxSendsPerDay, spec.Safety.WarmUp = 730, &v1alpha1.WarmUp{
				StartDate: "2027-01-12", DailyLimits: []int64{250, 5000},
			}
		})
		l.start()
		l.StartWorkers()
		l.Until("2027-01-12 07:04")
		l.stop()
		l.Stop()
		l.start()
		l.StartWorkers()
		l.StartWorkers()
		l.Until("2027-01-13 09:00")
		for date, limit := range map[string]int64{"2027-01-12": 250, "2027-01-13": 730} {
			if day := l.Day(date); day.Sent != limit || day.Skipped["dailyLimit"] != 2000-limit ||
				day.Generated > limit+200 {
				t.Errorf("%s shows %+v, want %d sent, few more generated, and the rest skipped", date, day, limit)
			}
		}
		if got := len(l.Mails()); got != 250+730 {
			t.Errorf("the provider got %d mails", got)
		}
	})
}

func TestDigestsThatAreGeneratedAgainCountOnceAgainstTheLimit(t *testing.T) {
	run(t, 500, func(l *loop) {
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) { spec.Safety.MaxSendsPerDay = 500 })
		l.start()
		l.Until("2027-01-12 06:50")
		if err := l.Broker().Digests.Purge(l.Context(), ">"); err != nil {
			t.Fatal(err)
		}
		l.Until("2027-01-12 08:00")
		if day := l.Day("2027-01-12"); day.Sent != 500 || len(l.Asks()) != 1000 {
			t.Errorf("after %d calls the day shows %+v, want all sent", len(l.Asks()), day)
		}
	})
}

func TestTheBrakeAndItsReleaseOutlastTheLedger(t *testing.T) {
	run(t, 300, func(l *loop) {
		l.start()
		l.Until("2027-01-12 08:00")
		var bounces []map[string]any
		for _, m := range l.Mails()[:60] {
			bounces = append(bounces, m.Event("bounce", "type", "bounce"))
		}
		l.report(bounces...)
		restart := func(lose bool) metav1.Condition {
			l.StopSchedulers()
			if lose {
				if err := l.Broker().Ledger.Purge(l.Context(), ">"); err != nil {
					t.Fatal(err)
				}
			}
			l.StartScheduler()
			time.Sleep(2 * l.Poll)
			return l.Condition(v1alpha1.ConditionBraked)
		}
		braked := restart(true)
		if braked.Reason != "TooManyBounces" || !strings.Contains(braked.Message, "lost the ledger") {
			t.Fatalf("Braked is %+v", braked)
		}
		cfg := *l.Config
		_, cfg.ReleaseBrake, _ = strings.Cut(braked.Message, v1alpha1.ReleaseBrakeAnnotation+"=")
		l.Config = &cfg
		if released, after := restart(false), restart(true); released.Status != "" || after.Status != "" {
			t.Errorf("Braked is %+v after the release, and %+v after another loss", released, after)
		}
	})
}

func TestTheBrakeLatchesUntilAPersonReleasesIt(t *testing.T) {
	run(t, 2000, func(l *loop) {
		bounce := func(from, to int) {
			var events []map[string]any
			for _, m := range l.Mails()[from:to] {
				events = append(events, m.Event("bounce", "type", "bounce"))
			}
			l.report(events...)
			time.Sleep(l.Poll)
		}
		release := func(token string) {
			cfg := *l.Config
			cfg.ReleaseBrake = token
			l.StopSchedulers()
			l.Config = &cfg
			l.StartScheduler()
			time.Sleep(l.Poll)
		}
		l.start()
		l.Until("2027-01-12 07:12")
		bounce(0, 15)
		if c := l.Condition(v1alpha1.ConditionBraked); c.Status != "" {
			t.Fatalf("15 bounces of %d mails gave %+v", len(l.Mails()), c)
		}
		bounce(15, 60)
		braked, sent := l.Condition(v1alpha1.ConditionBraked), len(l.Mails())
		if braked.Reason != "TooManyBounces" || l.Condition(v1alpha1.ConditionStalled).Message != braked.Message {
			t.Fatalf("60 bounces of %d mails gave %+v", sent, l.Status().Conditions)
		}

		l.stop()
		l.Stop()
		l.start()
		release("an old token")
		l.Until("2027-01-12 09:00")
		if got := len(l.Mails()); got != sent || l.Condition(v1alpha1.ConditionBraked).Status != "True" {
			t.Fatalf("%d more mails left with the brake on", got-sent)
		}

		_, token, _ := strings.Cut(braked.Message, v1alpha1.ReleaseBrakeAnnotation+"=")
		release(token)
		time.Sleep(5 * time.Minute)
		bounce(60, 90) // Late news of the mail from before.
		if got, c := len(l.Mails()), l.Condition(v1alpha1.ConditionBraked); got != 2000 || c.Status != "" {
			t.Fatalf("after the release, %d mails have left and Braked is %+v", got, c)
		}

		var complaints []map[string]any
		for _, m := range l.Mails()[1000:1012] {
			complaints = append(complaints, m.Event("spamreport"))
		}
		l.report(complaints...)
		if c := l.Condition(v1alpha1.ConditionBraked); c.Reason != "TooManyComplaints" {
			t.Errorf("with the old token still set, 12 complaints gave %+v", c)
		}
	})
}
