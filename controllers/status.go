package controllers

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/scheduler/status"
)

const (
	// statusInterval is the least time between two writes of one status.
	statusInterval = 2 * time.Second
	// loadTime is how long a new leader's scheduler may take to read the ledger before the status says so.
	loadTime = 10 * time.Second
)

// writeStatus is the only writer of a campaign's status. The schedule does not depend on its success.
func (p *pass) writeStatus(ctx context.Context) (reconcile.Result, error) {
	report := &status.Report{}
	if p.scheduler != nil {
		report = p.scheduler.Report()
	}
	if p.takingOver(report) {
		return reconcile.Result{RequeueAfter: statusInterval}, nil
	}
	before := p.dc.Status.DeepCopy()
	status.Write(&p.dc.Status, p.dc.Generation, report, p.problems...)
	p.latest.Store(&observation{status: p.dc.Status.DeepCopy(), report: report, suspended: p.dc.Spec.Suspend})

	next := reconcile.Result{RequeueAfter: recheckHealthy}
	if len(p.problems) > 0 || len(report.Problems) > 0 {
		next.RequeueAfter = recheckUnready
	}
	if same(before, &p.dc.Status) {
		return next, nil
	}
	if wait := time.Until(p.written.Add(statusInterval)); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	err := p.client.Status().Update(ctx, p.dc)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return next, nil // The change that the cache has yet to see will start another pass.
	}
	p.written = time.Now()
	if err != nil {
		// An error would back off for minutes, in which a Secret's return would go unseen.
		p.Log.Error("writing the status", "namespace", p.dc.Namespace, "campaign", p.dc.Name, "error", err)
		return reconcile.Result{RequeueAfter: statusInterval}, nil
	}
	for _, n := range news(before, &p.dc.Status) {
		p.events.Eventf(p.dc, nil, n.kind, n.reason, n.action, "%s", n.note)
	}
	return next, nil
}

// takingOver keeps a restart of the operator from making a ready campaign flicker.
func (p *pass) takingOver(report *status.Report) bool {
	return !report.Loaded && len(report.Problems) == 0 && len(p.problems) == 0 &&
		p.dc.Status.ObservedGeneration == p.dc.Generation && time.Since(p.started) < loadTime
}

// same compares statuses as they are stored, without fractions of a second or empty maps.
func same(a, b *v1alpha1.DigestCampaignStatus) bool {
	first, _ := json.Marshal(a) // API types always marshal.
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
