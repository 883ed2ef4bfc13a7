package rig

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/workers"
)

// The roles that a rig knows, beside the workers'.
const (
	Scheduling campaign.Role = "scheduler"
	AnyRole    campaign.Role = ""
)

// Process is a scheduler or a worker behind connections of its own. Cutting
// them is kill -9 to everyone else, so the product needs no failpoints.
type Process struct {
	Role campaign.Role
	// Scheduler is nil in a worker.
	Scheduler *scheduler.Scheduler
	// AskToStop is SIGTERM, and does not wait.
	AskToStop context.CancelFunc

	rig            *Rig
	fate           func(request string) Fate
	stopping, dead context.Context
	die            context.CancelFunc
	ended          sync.WaitGroup
}

// Fate is what becomes of a process at one of its requests.
type Fate int

// A process that dies after a request never gets the reply.
const (
	Lives Fate = iota
	DiesBefore
	DiesAfter
)

type processKey struct{}

// Spawn starts one more process for each role.
func (r *Rig) Spawn(roles ...campaign.Role) {
	for _, role := range roles {
		r.SpawnFated(role, nil)
	}
}

// SpawnFated starts a process, and holds up each of its requests while it asks fate about it. A request is a NATS
// subject, a URL's path or an SMTP command. A scheduler starts as an operator starts it, from the last status.
func (r *Rig) SpawnFated(role campaign.Role, fate func(request string) Fate) *Process {
	p := &Process{rig: r, Role: role, fate: fate}
	p.dead, p.die = context.WithCancel(context.WithValue(context.Background(), processKey{}, p))
	p.stopping, p.AskToStop = context.WithCancel(p.dead)
	through, log := r.NATS(), r.logged.Logger()
	if p.relayed() {
		through = append(through, nats.InProcessServer(p))
	}
	if role == Scheduling {
		options := scheduler.Options{
			Config: r.Config, Secrets: r.Secrets, Previous: *r.lastStatus(), Log: log, NATS: through, Poll: r.Poll,
			Alone: r.SendNow, SendNow: r.SendNow,
		}
		if r.Faults {
			options.Changed = p.writeStatus
		}
		p.Scheduler = scheduler.New(options)
		p.ended.Go(func() { p.Scheduler.Run(p.stopping) })
	} else {
		options := workers.Options{
			Config: r.Config, Secrets: r.Secrets, Log: log, NATS: through, ChunkSize: r.ChunkSize, SendNow: r.SendNow,
		}
		p.ended.Go(func() {
			if err := workers.Run(p.stopping, role, options); err != nil {
				r.Errorf("the %s worker: %v", role, err)
			}
		})
	}
	r.processes = append(r.processes, p)
	return p
}

// Running returns the processes of a role that have been neither stopped nor killed.
func (r *Rig) Running(role campaign.Role) []*Process {
	return slices.DeleteFunc(slices.Clone(r.processes), func(p *Process) bool {
		return p.stopping.Err() != nil || role != AnyRole && p.Role != role
	})
}

func (r *Rig) runningWorkers() []*Process {
	return slices.DeleteFunc(r.Running(AnyRole), func(p *Process) bool { return p.Role == Scheduling })
}

// Kill is kill -9 to every process of a role. It needs Faults.
func (r *Rig) Kill(role campaign.Role) {
	for _, p := range r.Running(role) {
		p.die()
	}
}

func stopTogether(processes []*Process) {
	for _, p := range processes {
		p.AskToStop()
	}
	for _, p := range processes {
		p.Stop()
	}
}

// Stop is SIGTERM, and waits for the end.
func (p *Process) Stop() {
	p.AskToStop()
	p.ended.Wait()
	if p.relayed() {
		time.Sleep(time.Millisecond) // What it wrote last is still on its way.
	}
	p.die()
}

// Dead reports whether the process has been killed, or has stopped.
func (p *Process) Dead() bool { return p.dead.Err() != nil }

// relayed reports whether the process reaches the broker through InProcessConn, which costs a copy of every frame.
func (p *Process) relayed() bool { return p.rig.Faults || p.fate != nil }

func (p *Process) writeStatus() {
	p.rig.statusMu.Lock()
	defer p.rig.statusMu.Unlock()
	if !p.Dead() {
		status.Write(&p.rig.status, 1, p.Scheduler.Report())
	}
}

// request reports whether a request gets out. If the process dies after it, no reply gets back.
func (p *Process) request(name string) bool {
	if p.Dead() {
		return false
	}
	if p.fate == nil || name == "" {
		return true
	}
	fate := p.fate(name)
	if fate != Lives {
		p.die()
	}
	return fate != DiesBefore
}
