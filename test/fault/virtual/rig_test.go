// Package virtual_test runs the crashes and outages that take minutes or hours
// in virtual time. The scheduler, the workers and the broker are the real ones.
//
// The tests are serial: they replace the default transport's dialer, and the
// NATS client pools timers that belong to one bubble.
package virtual_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/test/rig/world"
)

type spec = v1alpha1.DigestCampaignSpec

// By default the lead window opens at 07:54, and delivery at 07:58.
const (
	leadWindow     = 6 * time.Minute
	deliveryWindow = 2 * time.Minute
	tick           = leadWindow / 36
)

var (
	date  = schedule.DateOf(world.Target)
	lead  = world.Target.Add(-leadWindow)
	opens = world.Target.Add(-deliveryWindow)
)

// rig is one campaign and all that is around it. Set its fields before start.
type rig struct {
	*testing.T
	*world.World
	db        *testenv.Database
	cfg       *campaign.Config
	secrets   campaign.Secrets
	chunkSize int
	// disk is the broker's limit on stored bytes, or 0.
	disk int64
	// relayDown refuses new connections to the relay.
	relayDown atomic.Bool

	data   string
	nats   atomic.Pointer[server.Server]
	logged lockedBuffer
	log    *slog.Logger

	mu        sync.Mutex
	processes []*process
	written   v1alpha1.DigestCampaignStatus
}

// run calls test shortly before the lead window opens, with so many readers in UTC.
func run(t *testing.T, readers int, test func(*rig)) {
	t.Helper()
	testenv.Bubble(t, func(t *testing.T) {
		time.Sleep(time.Until(lead.Add(-2 * tick)))
		r := &rig{T: t, World: &world.World{Readers: readers}, db: testenv.SQLite(t), data: t.TempDir()}
		r.log = slog.New(slog.NewTextHandler(&r.logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
		r.must(sample.Audience{Size: readers, AllEligible: true, Zone: "UTC"}.Seed(t.Context(), r.db.URL))
		r.load()

		transport := http.DefaultTransport.(*http.Transport)
		dial := transport.DialContext
		transport.DialContext = dialWorld
		defer func() {
			r.kill(anyRole)
			r.stopBroker()
			time.Sleep(2 * time.Minute) // Outlast the timers that are left behind.
			transport.DialContext = dial
			if log := r.logged.String(); t.Failed() {
				t.Logf("the end of the log:\n%s", log[max(0, len(log)-3000):])
			}
		}()
		test(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) load() {
	const nowhere = "http://127.0.0.1:0" // No proxy applies to it, and no server can have it.
	bundle, err := manifest.Parse("rig.yaml", world.Setup(r.db.URL, nowhere, nowhere, func(s *spec) {
		s.Shards, s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = 2, leadWindow, deliveryWindow
	}).Manifest())
	r.must(err)
	r.cfg, r.secrets = bundle.Config, bundle.Secrets
}

// relayAddress differs from the HTTP services' address, and no server can have it either.
const relayAddress = "127.0.0.2:0"

// useSMTP makes the provider a relay, to which each sender may hold so many connections.
func (r *rig) useSMTP(connections int32) {
	r.edit(func(s *spec) { s.Delivery = world.OverSMTP(relayAddress, connections) })
}

// edit changes the spec. As in a cluster, schedulers are told, and workers are replaced if it concerns them.
func (r *rig) edit(edit func(*spec)) {
	old, edited := r.cfg, *r.cfg
	edited.Spec = *old.Spec.DeepCopy()
	edit(&edited.Spec)
	r.cfg = &edited
	for _, p := range r.running(anyRole) {
		if p.scheduler != nil {
			p.scheduler.Update(r.cfg)
		} else if old.Hash() != r.cfg.Hash() {
			p.stop()
			r.spawn(p.role)
		}
	}
}

// start starts the broker, a scheduler and one worker for each role.
func (r *rig) start() {
	r.startBroker()
	r.spawn(scheduling)
	r.spawn(r.cfg.Roles()...)
}

func (r *rig) startBroker() {
	s, err := server.NewServer(&server.Options{JetStream: true, StoreDir: r.data, JetStreamMaxStore: r.disk, DontListen: true, NoSigs: true, NoLog: true})
	r.must(err)
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		r.Fatal("NATS did not start")
	}
	r.nats.Store(s)
}

func (r *rig) stopBroker() {
	if s := r.nats.Swap(nil); s != nil {
		s.Shutdown()
		s.WaitForShutdown()
	}
}

// backUp returns a copy of the broker's data.
func (r *rig) backUp() string {
	r.stopBroker()
	defer r.startBroker()
	backup := r.TempDir()
	r.must(os.CopyFS(backup, os.DirFS(r.data)))
	return backup
}

// restore starts the broker again on other data.
func (r *rig) restore(data string) {
	r.stopBroker()
	r.data = data
	r.startBroker()
}

func (r *rig) exec(statement string, args ...any) {
	r.Helper()
	_, err := r.db.DB.Exec(statement, args...)
	r.must(err)
}

func (r *rig) optOut(reader int) {
	r.exec(`UPDATE users SET unsubscribed = true WHERE id = ?`, reader)
	r.OptedOut(reader)
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}
