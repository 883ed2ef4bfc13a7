package rig

import (
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/scheduler/status"
)

// The last two columns are for queries that want a cadence.
const schema = `CREATE TABLE users (
	id integer PRIMARY KEY, email text, name text, time_zone text, unsubscribe_token text, last_active_at datetime,
	unsubscribed boolean DEFAULT false, suspended boolean DEFAULT false, send_hour integer, every_days integer)`

// Add inserts n readers, active just now, with a stored zone value, which may be
// nil. It returns the first id; ids count from 1, and addresses are sample.Email's.
func (r *Rig) Add(n int, zone any) (first int) {
	r.Helper()
	if err := r.DB.QueryRow(`SELECT coalesce(max(id), 0) + 1 FROM users`).Scan(&first); err != nil {
		r.Fatal(err)
	}
	r.Exec(`WITH RECURSIVE ids(id) AS (SELECT ?1 UNION ALL SELECT id + 1 FROM ids WHERE id + 1 < ?1 + ?2)
		INSERT INTO users (id, email, name, time_zone, unsubscribe_token, last_active_at)
		SELECT id, 'reader' || id || '@example.com', 'Reader ' || id, ?3, 'token' || id, ?4 FROM ids`, first, n, zone, time.Now().UTC().Format(time.DateTime))
	return first
}

// Exec runs a statement on the audience's database.
func (r *Rig) Exec(statement string, args ...any) {
	r.Helper()
	if _, err := r.DB.Exec(statement, args...); err != nil {
		r.Fatal(err)
	}
}

// Status returns the status after a fresh step, or as last written if no scheduler runs.
func (r *Rig) Status() *v1alpha1.DigestCampaignStatus {
	if len(r.schedulers) > 0 {
		r.schedulers[0].Refresh()
		status.Write(&r.status, 1, r.schedulers[0].Report())
	}
	return r.status.DeepCopy()
}

// Day returns the status of a date, which is zero if the status lacks it.
func (r *Rig) Day(date string) v1alpha1.Day {
	for _, day := range r.Status().Days {
		if day.Date == date {
			return day
		}
	}
	return v1alpha1.Day{}
}

// Condition returns one of the status's conditions, which is zero if the status lacks it.
func (r *Rig) Condition(kind string) metav1.Condition {
	if c := meta.FindStatusCondition(r.Status().Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// Logged returns all that the schedulers and workers have logged, at every level.
func (r *Rig) Logged() string {
	r.logged.mu.Lock()
	defer r.logged.mu.Unlock()
	return r.logged.text.String()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}
