package fault_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/test/rig/world"
)

type spec = v1alpha1.DigestCampaignSpec

// site is one campaign as a cluster would run it, with every part a process of its own.
type site struct {
	*testing.T
	*world.World
	dir                   string
	db                    *testenv.Database
	nats                  *cluster
	recommender, provider *service
	cfg                   *campaign.Config
	secrets               campaign.Secrets

	schedulers []*process
	workers    map[campaign.Role][]*process
	// public holds the feedback workers' addresses.
	public []string
}

// connections is how many each sender may hold to a relay.
const connections = 64

// newSite prepares a campaign whose readers are all due at world.Target. Nothing of Daybreak runs yet.
func newSite(t *testing.T, w *world.World, edit func(*spec)) *site {
	s := &site{T: t, World: w, dir: t.ArtifactDir(), db: testenv.Postgres(t), workers: map[campaign.Role][]*process{}}
	s.nats, s.recommender, s.provider = startCluster(t, s.dir), serve(t, w), serveProvider(t, w)
	must(t, sample.Audience{Size: w.Readers, AllEligible: true, Zone: "UTC", Now: world.Target}.Seed(t.Context(),
		s.db.URL))
	s.exec(`CREATE TABLE digests (id bigint PRIMARY KEY)`)

	setup := world.Setup(s.db.URL, "http://"+s.recommender.address, "http://"+s.provider.address, func(spec *spec) {
		spec.NATS.External = &v1alpha1.ExternalNATS{URL: s.nats.url, StreamReplicas: 3}
		spec.Shards, spec.Schedule.LeadWindow.Duration, spec.Schedule.DeliveryWindow.Duration = 4, 30*time.Second,
			15*time.Second
		if w.SMTP {
			spec.Delivery = world.OverSMTP(s.provider.address, connections)
		}
		edit(spec)
	})
	setup.Secrets = map[string]map[string]string{
		"keys": {"2027-01": "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"},
	}
	bundle, err := manifest.Parse("site.yaml", setup.Manifest())
	must(t, err)
	s.cfg, s.secrets = bundle.Config, bundle.Secrets
	for _, name := range []string{"daily-db", "daily-sendgrid", "keys"} {
		data, err := s.secrets(name)
		must(t, err)
		must(t, os.MkdirAll(s.path(secretsPath, name), 0o700))
		for key, value := range data {
			must(t, os.WriteFile(s.path(secretsPath, name, key), []byte(value), 0o600))
		}
	}
	s.edit(func(*campaign.Config) {})
	must(t, writeJSON(s.path(statusFile), v1alpha1.DigestCampaignStatus{}))
	return s
}

// withFeedback adds the feedback role, with the built-in unsubscribe page and write-back.
func withFeedback(s *spec) {
	s.Unsubscribe = v1alpha1.Unsubscribe{
		Builtin: &v1alpha1.BuiltinUnsubscribe{
			BaseURL: publicURL, SigningKeysSecretRef: v1alpha1.LocalRef{Name: "keys"},
		},
	}
	s.WriteBack = &v1alpha1.WriteBack{
		URLSecretRef:   s.Audience.URLSecretRef,
		OnSent:         `INSERT INTO digests VALUES (:id) ON CONFLICT DO NOTHING`,
		OnUnsubscribed: `UPDATE users SET unsubscribed = true WHERE id = :id`,
	}
}

const publicURL = "https://mail.example.com"

func (s *site) path(parts ...string) string { return filepath.Join(s.dir, filepath.Join(parts...)) }

func (s *site) exec(statement string, args ...any) {
	s.Helper()
	_, err := s.db.DB.Exec(statement, args...)
	must(s.T, err)
}

// edit changes the configuration. Schedulers see it at once, and workers when they next start.
func (s *site) edit(edit func(*campaign.Config)) {
	edit(s.cfg)
	must(s.T, writeJSON(s.path(specFile), s.cfg))
	forWorkers, err := campaign.Decode(s.cfg.Encode())
	must(s.T, err)
	must(s.T, writeJSON(s.path(configFile), forWorkers))
}

// start runs two schedulers and so many workers for each role, and returns as the lead window opens.
func (s *site) start(replicas int) {
	// However long starting takes, the ledger begins well before delivery opens.
	s.nats.setClock(world.Target.Add(-time.Hour))
	for i := range 2 {
		s.schedulers = append(s.schedulers, newProcess(s.T, s.dir, fmt.Sprint("scheduler-", i), "scheduler", s.dir))
	}
	s.await("the ledger", func(st *v1alpha1.DigestCampaignStatus) bool { return st.Ledger != nil })
	s.nats.setClock(world.Target.Add(-s.cfg.Spec.Schedule.LeadWindow.Duration - 2*time.Second))
	for _, role := range s.cfg.Roles() {
		for i := range replicas {
			public := testenv.FreeAddress().String()
			if role == campaign.Feedback {
				s.public = append(s.public, public)
			}
			s.workers[role] = append(s.workers[role],
				newProcess(s.T, s.dir, fmt.Sprint(role, "-", i), "daybreak", "worker", string(role),
					"--config", s.path(configFile), "--secrets", s.path(secretsPath), "--listen", "127.0.0.1:0",
					"--public",
					public))
		}
	}
	s.await("the census", func(st *v1alpha1.DigestCampaignStatus) bool { return st.Audience != nil })
}

func (s *site) allWorkers() (all []*process) {
	for _, role := range s.cfg.Roles() {
		all = append(all, s.workers[role]...)
	}
	return all
}

func (s *site) status() *v1alpha1.DigestCampaignStatus {
	st, err := readJSON[*v1alpha1.DigestCampaignStatus](s.path(statusFile))
	must(s.T, err)
	return st
}

func (s *site) await(what string, holds func(*v1alpha1.DigestCampaignStatus) bool) {
	s.Helper()
	defer func() {
		if s.Failed() {
			s.Logf("at %s the status is %+v", s.nats.now().Format(time.TimeOnly), s.status())
		}
	}()
	testenv.Await(s.T, what, func() bool { return holds(s.status()) })
}

func (s *site) awaitMails(n int) {
	s.Helper()
	s.await(fmt.Sprint(n, " mails"), func(*v1alpha1.DigestCampaignStatus) bool { return s.Received.Load() >= int64(n) })
}

// complete waits for the day's end, for as long as it makes progress.
func (s *site) complete() (day v1alpha1.Day) {
	s.Helper()
	for day.Phase != v1alpha1.PhaseComplete {
		last := day
		s.await("the day to end", func(st *v1alpha1.DigestCampaignStatus) bool {
			day = s.Day(st)
			return day.Phase == v1alpha1.PhaseComplete || day.Sent > last.Sent
		})
	}
	return day
}

// audit waits for the day's end, and checks the promises.
func (s *site) audit() (v1alpha1.Day, []ledger.Progress) {
	s.Helper()
	day := s.complete()
	b, err := broker.Connect(s.cfg, s.secrets)
	must(s.T, err)
	defer b.Close()
	return day, s.Audit(s, ledger.New(b), day)
}

// service is a server that can go down, and come back on its port.
type service struct {
	t       *testing.T
	address string
	create  func() stoppable
	server  stoppable
}

type stoppable interface {
	Serve(net.Listener) error
	Close() error
}

func serve(t *testing.T, handler http.Handler) *service {
	return newService(t, func() stoppable { return &http.Server{Handler: handler} })
}

func serveProvider(t *testing.T, w *world.World) *service {
	if w.SMTP {
		return newService(t, func() stoppable { return w.SMTPServer(nil) })
	}
	return serve(t, w)
}

func newService(t *testing.T, create func() stoppable) *service {
	s := &service{t: t, address: testenv.FreeAddress().String(), create: create}
	s.start()
	t.Cleanup(s.stop)
	return s
}

func (s *service) start() {
	listener, err := net.Listen("tcp", s.address)
	must(s.t, err)
	s.server = s.create()
	go func(server stoppable) { _ = server.Serve(listener) }(s.server) // Until stop.
}

func (s *service) stop() { _ = s.server.Close() }
