// Package rig runs a real scheduler, workers and broker in virtual time, over
// a SQLite audience and a recommender and a SendGrid that live in memory. A
// day passes in a few seconds.
//
// Tests that use it must not be parallel: it replaces the default transport's
// dialer, and the NATS client keeps timers that belong to one bubble.
package rig

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/workers"
)

// Template is a small body.html that shows whose mail it is, and of which date.
const Template = `<p>{{ .User.name }}</p>{{ range .Items }}<h2>{{ .title }}</h2>{{ end }}<a href="{{ .UnsubscribeURL }}">Leave</a>`

// rarely is for chores that guard against failures which a rig does not have.
const rarely = 24 * time.Hour

// Rig is one campaign and all that is around it. Set its fields before Start.
type Rig struct {
	*testing.T
	*Services
	// DB has the table users: see Add.
	DB *sql.DB
	// Setup makes the manifest. The subject is the digest's date. See Edit.
	Setup sample.Setup
	// Poll is the time between the scheduler's steps. Its default, a minute, keeps a day cheap.
	Poll time.Duration
	// Config and Secrets are set by Edit and Start.
	Config  *campaign.Config
	Secrets campaign.Secrets

	data       string
	log        *slog.Logger
	logged     lockedBuffer
	server     *server.Server
	schedulers []*scheduler.Scheduler
	scheduling *group
	working    *group
	status     v1alpha1.DigestCampaignStatus
}

// Run calls test in a bubble whose clock starts at a time in UTC, such as "2027-01-12 08:00".
func Run(t *testing.T, start string, test func(*Rig)) {
	t.Helper()
	testenv.Bubble(t, func(t *testing.T) {
		time.Sleep(time.Until(At(start)))
		database := testenv.SQLite(t)
		r := &Rig{T: t, Services: serve(t), DB: database.DB, Poll: time.Minute, data: t.TempDir()}
		r.log = slog.New(slog.NewTextHandler(&r.logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
		r.Exec(schema)
		r.Setup = sample.Setup{
			DatabaseURL: database.URL, RecommenderURL: Address, SendGridEndpoint: Address,
			Templates: map[string]string{"body.html": Template},
			Edit: func(spec *v1alpha1.DigestCampaignSpec) {
				spec.Shards, spec.Message.Subject = 2, "{{ .Date }}"
			},
		}
		defer func() {
			r.Stop()
			if log := r.Logged(); t.Failed() {
				t.Logf("the end of the log:\n%s", log[max(0, len(log)-2000):])
			}
		}()
		test(r)
	})
}

// At reads a time in UTC, with or without seconds.
func At(text string) time.Time {
	t, err := time.Parse(time.DateTime[:len(text)], text)
	if err != nil {
		panic(err)
	}
	return t
}

// Until lets time pass.
func (r *Rig) Until(text string) { time.Sleep(time.Until(At(text))) }

// Edit changes the spec. As in a cluster, running schedulers are told, and
// running workers are replaced if their configuration differs.
func (r *Rig) Edit(edit func(*v1alpha1.DigestCampaignSpec)) {
	r.Helper()
	earlier, old := r.Setup.Edit, r.Config
	r.Setup.Edit = func(spec *v1alpha1.DigestCampaignSpec) { earlier(spec); edit(spec) }
	r.load()
	for _, s := range r.schedulers {
		s.Update(r.Config)
	}
	if r.working != nil && old.Hash() != r.Config.Hash() {
		r.StopWorkers()
		r.StartWorkers()
	}
}

func (r *Rig) load() {
	r.Helper()
	bundle, err := manifest.Parse("rig.yaml", r.Setup.Manifest())
	if err == nil {
		err = scheduler.Validate(bundle.Config)
	}
	if err != nil {
		r.Fatal(err)
	}
	r.Config, r.Secrets = bundle.Config, bundle.Secrets
}

// Start starts the broker, a scheduler and one replica of each role.
func (r *Rig) Start() {
	r.Helper()
	r.load()
	var err error
	r.server, err = server.NewServer(&server.Options{
		JetStream: true, StoreDir: r.data, DontListen: true, NoSigs: true, NoLog: true,
		SyncInterval: rarely, PingInterval: rarely,
	})
	if err != nil {
		r.Fatal(err)
	}
	r.server.Start()
	if !r.server.ReadyForConnections(time.Minute) {
		r.Fatal("NATS did not start")
	}
	r.StartScheduler()
	r.StartWorkers()
}

// Stop stops everything gracefully. Time then passes at no cost, and Start finds the broker's data.
func (r *Rig) Stop() {
	r.StopWorkers()
	r.StopSchedulers()
	if r.server != nil {
		r.server.Shutdown()
		r.server.WaitForShutdown()
		r.server = nil
		time.Sleep(time.Minute) // Outlast the timers that the server leaves behind.
	}
}

// StartScheduler starts one more scheduler, as an operator does, from the last status.
func (r *Rig) StartScheduler() {
	s := scheduler.New(scheduler.Options{Config: r.Config, Secrets: r.Secrets, Previous: *r.status.DeepCopy(), Log: r.log, NATS: r.NATS(), Poll: r.Poll})
	r.schedulers = append(r.schedulers, s)
	r.scheduling = r.scheduling.start(s.Run)
}

// StopSchedulers writes the status, and stops every scheduler.
func (r *Rig) StopSchedulers() {
	r.Status()
	r.scheduling.stop()
	r.scheduling, r.schedulers = nil, nil
}

// StartWorkers starts one more replica of each role.
func (r *Rig) StartWorkers() {
	options := workers.Options{Config: r.Config, Secrets: r.Secrets, Log: r.log, NATS: r.NATS()}
	for _, role := range r.Config.Roles() {
		r.working = r.working.start(func(ctx context.Context) {
			if err := workers.Run(ctx, role, options); err != nil {
				r.Errorf("the %s worker: %v", role, err)
			}
		})
	}
}

// StopWorkers stops every worker.
func (r *Rig) StopWorkers() {
	r.working.stop()
	r.working = nil
}

// NATS returns the options that reach the running broker.
func (r *Rig) NATS() []nats.Option {
	return []nats.Option{nats.InProcessServer(r.server), nats.PingInterval(rarely)}
}

// Broker returns a new connection to the campaign's streams.
func (r *Rig) Broker() *broker.Broker {
	r.Helper()
	b, err := broker.Connect(r.Config, r.Secrets, r.NATS()...)
	if err != nil {
		r.Fatal(err)
	}
	r.working = r.working.start(func(ctx context.Context) { <-ctx.Done(); b.Close() })
	return b
}

// group is goroutines that stop together. A nil group is empty.
type group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (g *group) start(run func(context.Context)) *group {
	if g == nil {
		g = &group{}
		g.ctx, g.cancel = context.WithCancel(context.Background())
	}
	g.running.Go(func() { run(g.ctx) })
	return g
}

func (g *group) stop() {
	if g != nil {
		g.cancel()
		g.running.Wait()
	}
}
