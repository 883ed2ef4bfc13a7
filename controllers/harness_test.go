package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/test/rig/testenv/kube"
	"daybreak.email/daybreak/test/rig/testenv/natstest"
)

// operator is the operator under its real RBAC, with its requests and its schedulers in view.
type operator struct {
	*kube.Cluster
	account *rest.Config
	stop    func()
	// sites maps a namespace to its *site, and spies a campaign's key to its latest *spy.
	sites, spies sync.Map
	count        atomic.Int32
	// loading makes new stand-in schedulers report that they have not read the ledger.
	loading atomic.Bool
}

func (o *operator) start(t *testing.T) {
	config := rest.CopyConfig(o.account)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{o, next} })
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	options := Options{
		WorkerImage: "daybreak:test", NATSImage: DefaultNATSImage, Namespace: "daybreak-system", LeaderElection: true,
		MetricsAddress: "0", ProbeAddress: "0", Log: slog.New(slog.DiscardHandler),
	}
	go func() { done <- run(ctx, config, options, o.newSpy) }()
	o.stop = func() {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("the operator ended with %v", err)
		}
	}
}

type tap struct {
	*operator
	next http.RoundTripper
}

func (t tap) RoundTrip(r *http.Request) (*http.Response, error) {
	_, path, _ := strings.Cut(r.URL.Path, "/namespaces/")
	namespace, _, _ := strings.Cut(path, "/")
	if found, ok := t.sites.Load(namespace); ok {
		s := found.(*site)
		switch {
		case strings.HasSuffix(path, "/status") && s.loseStatus.Load():
			s.lost.Add(1)
			return nil, errors.New("lost on the way")
		case r.Method != http.MethodGet && !strings.Contains(path, "/events"):
			s.writes.Add(1)
		case strings.HasSuffix(path, "-template"): // Every reconciliation reads it once.
			s.passes.Add(1)
		}
	}
	return t.next.RoundTrip(r)
}

// spy records what a scheduler is given. Behind it is the real one if the broker
// is a test's own, and otherwise a report that the test sets.
type spy struct {
	options scheduler.Options
	real    *scheduler.Scheduler
	config  atomic.Pointer[campaign.Config]
	report  atomic.Pointer[status.Report]
	ended   atomic.Bool
}

func (o *operator) newSpy(options scheduler.Options) campaignScheduler {
	s := &spy{options: options}
	s.config.Store(options.Config)
	s.report.Store(&status.Report{Loaded: !o.loading.Load(), Checked: !o.loading.Load()})
	if strings.HasPrefix(options.Config.Spec.NATS.External.URL, "nats://127.0.0.1:") {
		s.real = scheduler.New(options)
	}
	o.spies.Store(client.ObjectKey{Namespace: options.Config.Namespace, Name: options.Config.Name}, s)
	return s
}

func (s *spy) Run(ctx context.Context) {
	if s.real != nil {
		s.real.Run(ctx)
	}
	<-ctx.Done()
	s.ended.Store(true)
}

func (s *spy) Update(cfg *campaign.Config) {
	if s.config.Store(cfg); s.real != nil {
		s.real.Update(cfg)
	}
}

func (s *spy) Report() *status.Report {
	if s.real != nil {
		return s.real.Report()
	}
	return s.report.Load()
}

// site is one test's namespace and the campaign in it.
type site struct {
	*testing.T
	*operator
	setup                sample.Setup
	writes, passes, lost atomic.Int32
	loseStatus           atomic.Bool
}

func (o *operator) site(t *testing.T, namespace, name string) *site {
	s := &site{T: t, operator: o, setup: sample.Setup{
		Namespace:   cmp.Or(namespace, fmt.Sprint("site-", o.count.Add(1))),
		Name:        name,
		DatabaseURL: "sqlite:/data/app.db", RecommenderURL: "http://recommender.invalid",
		SendGridEndpoint: "http://sendgrid.invalid",
		Templates:        map[string]string{"body.html": body("first")},
	}}
	o.sites.Store(s.setup.Namespace, s)
	restricted := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	s.must(o.Client.Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.setup.Namespace, Labels: restricted}}))
	return s
}

func body(word string) string {
	return "<p>" + word + "</p>\n<a href=\"{{ .UnsubscribeURL }}\">Leave</a>\n"
}

// useRealBroker must come before the first apply.
func (s *site) useRealBroker() *server.Server {
	broker := natstest.Start(s.T, &server.Options{})
	s.setup.Edit = func(spec *v1alpha1.DigestCampaignSpec) {
		spec.NATS.External = &v1alpha1.ExternalNATS{URL: broker.ClientURL()}
	}
	return broker
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) kubectl(args ...string) string {
	s.Helper()
	return s.Kubectl(s.T, "", append(args, "-n", s.setup.Namespace)...)
}

func (s *site) apply() { s.Kubectl(s.T, string(s.setup.Manifest()), "apply", "-f", "-") }

func (s *site) patch(spec string) {
	s.Helper()
	s.kubectl("patch", "digestcampaign", s.setup.Name, "--type=merge", "-p", `{"spec":`+spec+`}`)
}

func (s *site) until(what string, holds func() bool) {
	s.Helper()
	if !testenv.PollFor(time.Minute, 100*time.Millisecond, holds) {
		var dc v1alpha1.DigestCampaign
		s.has(s.setup.Name, &dc)
		s.Fatalf("timed out waiting until %s; the conditions are %+v", what, dc.Status.Conditions)
	}
}

func (s *site) has(name string, into client.Object) bool {
	err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: s.setup.Namespace, Name: name}, into)
	if !apierrors.IsNotFound(err) {
		s.must(err)
	}
	return err == nil
}

// await returns an object once it exists.
func await[T any, P interface {
	*T
	client.Object
}](s *site, name string) P {
	s.Helper()
	object := P(new(T))
	s.until(fmt.Sprintf("%T %s exists", object, name), func() bool { return s.has(name, object) })
	return object
}

func (s *site) campaign() *v1alpha1.DigestCampaign {
	return await[v1alpha1.DigestCampaign](s, s.setup.Name)
}

// shows waits for a true condition of the current generation whose reason or message has all the words.
func (s *site) shows(kind string, words ...string) {
	s.Helper()
	s.until(fmt.Sprintf("%s is true with %q", kind, words), func() bool {
		dc := s.campaign()
		c := meta.FindStatusCondition(dc.Status.Conditions, kind)
		ok := c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == dc.Generation
		for _, word := range words {
			ok = ok && strings.Contains(c.Reason+" "+c.Message, word)
		}
		return ok
	})
}

func (s *site) scheduler() *spy {
	s.Helper()
	var found any
	s.until("a scheduler runs", func() (ok bool) {
		found, ok = s.spies.Load(client.ObjectKey{Namespace: s.setup.Namespace, Name: s.setup.Name})
		return ok && !found.(*spy).ended.Load()
	})
	return found.(*spy)
}

// settle plays Kubernetes' own controllers, whose Pods all start, until the Ready condition has a reason.
func (s *site) settle(reason string) {
	s.Helper()
	s.until("Ready has the reason "+reason, func() bool {
		var deployments appsv1.DeploymentList
		var servers appsv1.StatefulSetList
		here := client.InNamespace(s.setup.Namespace)
		s.must(errors.Join(s.Client.List(s.Context(), &deployments, here), s.Client.List(s.Context(), &servers, here)))
		// A conflict is tried again in the next round.
		for _, d := range deployments.Items {
			if n := *d.Spec.Replicas; d.Status.ObservedGeneration != d.Generation {
				d.Status = appsv1.DeploymentStatus{
					ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n,
					AvailableReplicas: n,
				}
				_ = s.Client.Status().Update(s.Context(), &d)
			}
		}
		for _, set := range servers.Items {
			if set.Status.ReadyReplicas == 0 {
				set.Status = appsv1.StatefulSetStatus{Replicas: 1, ReadyReplicas: 1}
				_ = s.Client.Status().Update(s.Context(), &set)
			}
		}
		dc := s.campaign()
		ready := meta.FindStatusCondition(dc.Status.Conditions, v1alpha1.ConditionReady)
		return ready != nil && ready.Reason == reason && ready.ObservedGeneration == dc.Generation
	})
}

// mounted returns the configuration that a Deployment's Pods would read.
func (s *site) mounted(deployment string) *campaign.Config {
	s.Helper()
	name := await[appsv1.Deployment](s, deployment).Spec.Template.Spec.Volumes[0].ConfigMap.Name
	stored := await[corev1.ConfigMap](s, name)
	cfg, err := campaign.Decode([]byte(stored.Data["campaign.json"]))
	s.must(err)
	if !*stored.Immutable || !strings.HasSuffix(name, cfg.Hash()) {
		s.Errorf("ConfigMap %s is not immutable and named by its hash", name)
	}
	return cfg
}
