// Package smtp owns the handover of mail to an SMTP relay: its connections,
// the MIME form of a message, and what each reply means for a reader.
package smtp

import (
	"context"
	"sync"
	"sync/atomic"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/mail"
	"daybreak.email/daybreak/internal/provider"
)

type relay struct {
	spec     v1alpha1.SMTP
	secrets  campaign.Secrets
	composer *composer
	// invalid is the Fault in the campaign's own addresses, if any.
	invalid error
	// pool holds one element for each connection that is not in use: nil if it is not open.
	pool chan *conn
	// taking is whether the relay took any mail in the last call.
	taking atomic.Bool
}

// New returns the provider for a campaign that has delivery.smtp.
func New(cfg *campaign.Config, secrets campaign.Secrets) provider.Provider {
	r := &relay{spec: *cfg.Spec.Delivery.SMTP, secrets: secrets}
	r.composer, r.invalid = newComposer(cfg)
	r.pool = make(chan *conn, max(r.spec.MaxConnections, 1))
	for range cap(r.pool) {
		r.pool <- nil
	}
	return r
}

// Capacity gives each message a connection, so that a crash leaves in doubt
// only mail that was really in flight. There are two calls so that one can use
// the relay while the other's results are recorded.
func (r *relay) Capacity() (calls, messages int) {
	calls = min(2, cap(r.pool))
	return calls, cap(r.pool) / calls
}

func (r *relay) Send(ctx context.Context, messages []*mail.Message) ([]provider.Result, error) {
	account, err := r.account()
	if err != nil {
		return make([]provider.Result, len(messages)), err
	}
	verdicts := make([]verdict, len(messages))
	var running sync.WaitGroup
	for i, m := range messages {
		running.Go(func() { verdicts[i] = r.send(ctx, account, m) })
	}
	running.Wait()
	return r.settle(verdicts)
}

func (r *relay) send(ctx context.Context, account account, m *mail.Message) verdict {
	var c *conn
	select {
	case c = <-r.pool:
		defer func() { r.pool <- c }()
	case <-ctx.Done():
		return verdict{err: ctx.Err()}
	}
	if c != nil && c.usable(account) {
		// The relay may have closed an idle connection, or had enough of it. That
		// shows before any of the message is written, so a new one can take over.
		if v := c.send(ctx, r.composer, m); !v.unopened {
			return v
		}
	}
	c.close()
	var err error
	if c, err = r.dial(ctx, account); err != nil {
		return verdict{err: err}
	}
	return c.send(ctx, r.composer, m)
}

// settle decides who is to blame for refusals that may not be the reader's
// doing. While the relay takes other mail they are about their readers, who
// must not hold up the rest. Otherwise nobody fails, and the mail waits.
func (r *relay) settle(verdicts []verdict) ([]provider.Result, error) {
	sent, suspects, deferrals := 0, 0, 0
	for _, v := range verdicts {
		switch {
		case v.Outcome == provider.Sent:
			sent++
		case v.suspicion != nil:
			suspects++
		case v.deferral != nil:
			deferrals++
		}
	}
	wasTaking := r.taking.Swap(sent > 0)
	isolated := suspects <= sent || suspects == 1 && wasTaking

	results := make([]provider.Result, len(verdicts))
	var err error
	for i, v := range verdicts {
		if v.suspicion != nil && !isolated {
			v = verdict{err: v.suspicion}
		}
		results[i], err = v.Result, provider.Graver(err, v.err)
	}
	// A probe is one mail, so only the relay's words can show that its deferral is no success.
	if deferrals > 0 && deferrals == len(verdicts) && (deferrals > 1 || verdicts[0].throttled) {
		err = verdicts[0].deferral
	}
	return results, err
}

// Check connects, signs in and names the sender, but no recipient.
func (r *relay) Check(ctx context.Context) error {
	account, err := r.account()
	if err != nil {
		return err
	}
	c, err := r.dial(ctx, account)
	if err != nil {
		return err
	}
	defer c.close()
	defer c.watch(ctx)()
	if err := c.client.Mail(r.composer.sender); err != nil {
		return c.sessionError(stepMail, err)
	}
	return nil
}

func (r *relay) Close() {
	for range cap(r.pool) {
		select {
		case c := <-r.pool:
			c.close()
			r.pool <- nil
		default: // It is in use.
		}
	}
}
