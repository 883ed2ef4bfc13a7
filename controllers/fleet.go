package controllers

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/scheduler/status"
)

// wakeDelay gathers a busy scheduler's changes into one reconciliation.
const wakeDelay = time.Second

// campaignScheduler is a *scheduler.Scheduler, except in tests of the managed broker, which has no address there.
type campaignScheduler interface {
	Run(context.Context)
	Update(*campaign.Config)
	Report() *status.Report
}

// fleet holds what the leading operator keeps in memory about each campaign,
// and runs their schedulers, one goroutine each.
type fleet struct {
	newScheduler func(scheduler.Options) campaignScheduler
	running      sync.WaitGroup

	mu      sync.Mutex
	members map[client.ObjectKey]*member
	// leading lasts as long as the leadership. It and queue are nil before.
	leading context.Context
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// member is one campaign's part of the fleet. Only its own reconciliations,
// which never overlap, touch the fields that are not atomic.
type member struct {
	uid types.UID
	ctx context.Context
	end context.CancelFunc

	// config is in force. It is nil until the campaign has been valid once.
	config *campaign.Config
	// revision is the highest given to a configuration, and revisionOf is that one's ConfigMap.
	revision   int
	revisionOf string
	applied    map[objectID]applied

	scheduler campaignScheduler
	scheduled *campaign.Config
	started   time.Time
	// secrets holds only the broker's credentials, which are all that a scheduler needs.
	secrets atomic.Pointer[campaign.Secrets]

	written time.Time
	latest  atomic.Pointer[observation]
}

// open is called once the operator leads, before the first reconciliation.
func (f *fleet) open(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.leading, f.queue = ctx, queue
	return nil
}

// Start keeps the manager from giving up its Lease while a scheduler still runs.
func (f *fleet) Start(ctx context.Context) error {
	<-ctx.Done()
	f.mu.Lock()
	for _, m := range f.members {
		m.end()
	}
	f.mu.Unlock()
	f.running.Wait()
	return nil
}

// memberFor returns a campaign's member. One that was deleted and created again starts afresh.
func (f *fleet) memberFor(dc *v1alpha1.DigestCampaign) *member {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := client.ObjectKeyFromObject(dc)
	if m := f.members[key]; m != nil {
		if m.uid == dc.UID {
			return m
		}
		m.end()
	}
	m := &member{uid: dc.UID, applied: map[objectID]applied{}}
	m.ctx, m.end = context.WithCancel(f.leading)
	m.secrets.Store(new(campaign.StaticSecrets(nil)))
	f.members[key] = m
	return m
}

// remove stops a campaign's scheduler, and does not wait for it.
func (f *fleet) remove(key client.ObjectKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[key]; m != nil {
		m.end()
		delete(f.members, key)
	}
}

// launch runs a member's scheduler, unless the leadership has ended.
func (f *fleet) launch(m *member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := m.scheduler; m.ctx.Err() == nil {
		f.running.Go(func() { s.Run(m.ctx) })
	}
}

// runScheduler starts the campaign's scheduler, or hands it what has changed.
func (p *pass) runScheduler(ctx context.Context) error {
	err := p.refreshBrokerSecret(ctx)
	m, key, queue := p.member, client.ObjectKeyFromObject(p.dc), p.fleet.queue
	switch {
	case m.scheduler == nil:
		m.started = time.Now()
		m.scheduler = p.fleet.newScheduler(scheduler.Options{
			Config:   m.config,
			Secrets:  func(name string) (map[string]string, error) { return (*m.secrets.Load())(name) },
			Previous: *p.dc.Status.DeepCopy(),
			Changed:  func() { queue.AddAfter(reconcile.Request{NamespacedName: key}, wakeDelay) },
			Log:      p.Log.With("namespace", key.Namespace, "campaign", key.Name),
		})
		p.fleet.launch(m)
	case !reflect.DeepEqual(m.scheduled, m.config):
		m.scheduler.Update(m.config)
	}
	m.scheduled = m.config
	return err
}

// refreshBrokerSecret leaves the scheduler with the credentials it had, if none can be read.
func (p *pass) refreshBrokerSecret(ctx context.Context) error {
	ref := p.config.Spec.NATS.External.CredentialsSecretRef
	if ref == nil {
		return nil
	}
	data, err := p.readSecret(ctx, ref.Name)
	if err != nil {
		return fmt.Errorf("spec.nats.external.credentialsSecretRef: %w", err)
	}
	p.secrets.Store(new(campaign.StaticSecrets(map[string]map[string]string{ref.Name: data})))
	return nil
}
