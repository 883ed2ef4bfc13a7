package virtual_test

import (
	"time"

	"github.com/nats-io/nats.go"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/test/rig/world"
)

// status returns the status as last written.
func (r *rig) status() *v1alpha1.DigestCampaignStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.written.DeepCopy()
}

func (r *rig) day() v1alpha1.Day { return r.Day(r.status()) }

func (r *rig) condition(kind string) metav1.Condition {
	if c := meta.FindStatusCondition(r.status().Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func (r *rig) wantCondition(kind string, status metav1.ConditionStatus, reason string) metav1.Condition {
	r.Helper()
	c := r.condition(kind)
	if c.Status != status || c.Reason != reason {
		r.Errorf("at %s, %s is %s, %s (%s); want %s, %s", time.Now().UTC().Format(time.TimeOnly), kind, c.Status, c.Reason, c.Message, status, reason)
	}
	return c
}

func until(t time.Time) { time.Sleep(time.Until(t)) }

// await lets time pass until something holds.
func (r *rig) await(what string, within time.Duration, holds func() bool) {
	r.Helper()
	for end := time.Now().Add(within); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			r.Fatalf("at %s, still waiting for %s; the status is %+v", time.Now().UTC().Format(time.TimeOnly), what, r.status())
		}
	}
}

// complete waits for the day's end.
func (r *rig) complete() v1alpha1.Day {
	r.Helper()
	r.await("the day to end", max(time.Until(world.Target), 0)+20*time.Minute, func() bool { return r.day().Phase == v1alpha1.PhaseComplete })
	return r.day()
}

func (r *rig) connect() *broker.Broker {
	r.Helper()
	b, err := broker.Connect(r.cfg, r.secrets, nats.InProcessServer(r.nats.Load()))
	r.must(err)
	return b
}

// audit waits for the day's end, and checks the promises.
func (r *rig) audit() (v1alpha1.Day, []ledger.Progress) {
	r.Helper()
	day := r.complete()
	b := r.connect()
	defer b.Close()
	return day, r.Audit(r, ledger.New(b), day)
}

// wantAllSent is audit for a day on which no reader may be lost.
func (r *rig) wantAllSent() v1alpha1.Day {
	r.Helper()
	day, _ := r.audit()
	if day.Sent != int64(r.Readers) {
		r.Errorf("want all %d readers sent; the status has %+v", r.Readers, day)
	}
	return day
}
