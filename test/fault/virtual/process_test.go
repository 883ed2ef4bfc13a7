package virtual_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/test/rig/world"
	"daybreak.email/daybreak/workers"
)

const (
	scheduling campaign.Role = "scheduler"
	anyRole    campaign.Role = ""
)

// process is a scheduler or a worker behind connections of its own. Cutting
// them is kill -9 to everyone else, so the product needs no failpoints.
type process struct {
	rig       *rig
	role      campaign.Role
	scheduler *scheduler.Scheduler
	// fate, if set, is asked about each request that changes something outside the process.
	fate func(request string) fate

	stopping, dead context.Context
	askToStop, die context.CancelFunc
	ended          sync.WaitGroup
}

type fate int

const (
	lives fate = iota
	diesBefore
	diesAfter
)

type processKey struct{}

// spawn starts one more process for each role.
func (r *rig) spawn(roles ...campaign.Role) {
	for _, role := range roles {
		r.spawnFated(role, nil)
	}
}

func (r *rig) spawnFated(role campaign.Role, fate func(string) fate) *process {
	p := &process{rig: r, role: role, fate: fate}
	p.dead, p.die = context.WithCancel(context.WithValue(context.Background(), processKey{}, p))
	p.stopping, p.askToStop = context.WithCancel(p.dead)
	through := []nats.Option{nats.InProcessServer(p)}
	if role == scheduling {
		p.scheduler = scheduler.New(scheduler.Options{Config: r.cfg, Secrets: r.secrets, Previous: *r.status(), Changed: p.writeStatus, Log: r.log, NATS: through})
		p.ended.Go(func() { p.scheduler.Run(p.stopping) })
	} else {
		options := workers.Options{Config: r.cfg, Secrets: r.secrets, Log: r.log, NATS: through, ChunkSize: r.chunkSize}
		p.ended.Go(func() {
			if err := workers.Run(p.stopping, role, options); err != nil {
				r.Errorf("the %s worker: %v", role, err)
			}
		})
	}
	r.processes = append(r.processes, p)
	return p
}

func (r *rig) running(role campaign.Role) []*process {
	return slices.DeleteFunc(slices.Clone(r.processes), func(p *process) bool {
		return p.stopping.Err() != nil || role != anyRole && p.role != role
	})
}

func (r *rig) kill(role campaign.Role) {
	for _, p := range r.running(role) {
		p.die()
	}
}

// stop is SIGTERM, and waits for the end.
func (p *process) stop() {
	p.askToStop()
	p.ended.Wait()
	time.Sleep(time.Millisecond) // What it wrote last is still on its way.
	p.die()
}

func (p *process) writeStatus() {
	p.rig.mu.Lock()
	defer p.rig.mu.Unlock()
	if p.dead.Err() == nil {
		status.Write(&p.rig.written, 1, p.scheduler.Report())
	}
}

// request reports whether a request gets out. If the process dies after it, no reply gets back.
func (p *process) request(name string) bool {
	if p.dead.Err() != nil {
		return false
	}
	if p.fate == nil || !changesSomething(name) {
		return true
	}
	fate := p.fate(name)
	if fate != lives {
		p.die()
	}
	return fate != diesBefore
}

// changesSomething leaves out reads: to die at one is to die before the next write.
func changesSomething(request string) bool {
	if strings.Contains(request, ".CONSUMER.") { // Scans have consumers of their own.
		return strings.Contains(request, ".workers") && !strings.Contains(request, ".INFO.")
	}
	// The snapshot is only for people to look at.
	return request != "" && !strings.Contains(request, ".INFO.") && !strings.Contains(request, ".GET.") && !strings.HasSuffix(request, ".snapshot")
}

// InProcessConn connects the process to the broker that is running.
func (p *process) InProcessConn() (net.Conn, error) {
	s := p.rig.nats.Load()
	if s == nil || p.dead.Err() != nil {
		return nil, net.ErrClosed
	}
	toServer, err := s.InProcessConn()
	if err != nil {
		return nil, err
	}
	near, far := p.pipe()
	go func() {
		world.Relay(toServer, far, func(f world.Frame) bool { return p.request(f.Subject) })
		time.Sleep(time.Microsecond) // The server finishes with what it got.
		_ = toServer.Close()
	}()
	go func() {
		_, _ = io.Copy(far, toServer)
		_ = far.Close()
		_, _ = io.Copy(io.Discard, toServer) // A server that is stuck writing would stop the clock.
	}()
	return near, nil
}

// pipe returns a connection that breaks when the process dies. A goroutine that waits on a socket would stop the clock.
func (p *process) pipe() (near, far net.Conn) {
	near, far = net.Pipe()
	context.AfterFunc(p.dead, func() { _ = near.Close() })
	return near, far
}

// dialWorld connects the process that is dialling to the recommender and the provider.
func dialWorld(ctx context.Context, _, address string) (net.Conn, error) {
	p := ctx.Value(processKey{}).(*process)
	if address == relayAddress {
		return p.dialRelay()
	}
	near, far := p.pipe()
	go func() {
		_ = http.Serve(&oneConn{Conn: far}, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil || !p.request(r.URL.Path) {
				panic(http.ErrAbortHandler)
			}
			r.Body = io.NopCloser(strings.NewReader(string(body)))
			p.rig.ServeHTTP(out, r)
		}))
	}()
	return near, nil
}

func (p *process) dialRelay() (net.Conn, error) {
	if p.rig.relayDown.Load() {
		return nil, syscall.ECONNREFUSED
	}
	near, far := p.pipe()
	go func() { _ = p.rig.SMTPServer(p.request).Serve(&oneConn{Conn: far}) }()
	return near, nil
}

// oneConn is a listener that accepts once.
type oneConn struct {
	net.Conn
	accepted bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.Conn, nil
}

func (l *oneConn) Addr() net.Addr { return l.LocalAddr() }
func (l *oneConn) Close() error   { return nil }
