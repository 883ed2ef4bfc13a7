package fault_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/test/rig/world"
)

// cluster is three NATS servers that sync every write, each behind a proxy.
//
// The proxies translate between this machine's clock and the one that the
// campaign takes for the broker's. So every process runs on a clock that is
// wrong by days, and a test starts at any time of day that it likes.
type cluster struct {
	t     *testing.T
	nodes []*process
	// url is the proxies', and direct the servers' own.
	url, direct string
	data        string
	// ahead is how far the broker's clock is ahead of this machine's, and drift
	// how much further it seems to those who come through each proxy.
	ahead atomic.Int64
	drift [3]atomic.Int64
	// tap, if set, sees what clients send, just before the server does.
	tap atomic.Pointer[func(world.Frame)]
}

func startCluster(t *testing.T, dir string) *cluster {
	c := &cluster{t: t, data: filepath.Join(dir, "nats")}
	routes := []string{testenv.FreeAddress().String(), testenv.FreeAddress().String(), testenv.FreeAddress().String()}
	var proxies, servers []string
	for i, route := range routes {
		name, address := fmt.Sprint("nats-", i), testenv.FreeAddress().String()
		file := filepath.Join(dir, name+".conf")
		must(t, os.WriteFile(file, fmt.Appendf(nil, `
			server_name: %s
			listen: %q
			jetstream { store_dir: %q, sync_interval: always }
			cluster { name: fault, listen: %q, routes: ["nats://%s"], no_advertise: true }`,
			name, address, filepath.Join(c.data, name), route, strings.Join(routes, `", "nats://`)), 0o600))
		c.nodes = append(c.nodes, newProcess(t, dir, name, "nats", file))
		proxies, servers = append(proxies, "nats://"+c.proxy(address, &c.drift[i])), append(servers, "nats://"+address)
	}
	c.url, c.direct = strings.Join(proxies, ","), strings.Join(servers, ",")
	return c
}

func (c *cluster) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())).UTC() }

// setClock sets the broker's clock, to within a second.
func (c *cluster) setClock(to time.Time) { c.ahead.Store(int64(time.Until(to).Round(time.Second))) }

var (
	serverTime   = regexp.MustCompile(`"ts":"([^"]{19})`)
	scheduleTime = regexp.MustCompile(`Nats-Schedule: @at (.{19})`)
)

func (c *cluster) proxy(server string, drift *atomic.Int64) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(c.t, err)
	c.t.Cleanup(func() { _ = listener.Close() })
	relay := func(to, from net.Conn, edit func(world.Frame)) {
		world.Relay(to, from, func(f world.Frame) bool { edit(f); return true })
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				_ = client.Close()
				continue
			}
			go relay(client, upstream, func(f world.Frame) { shift(f, serverTime, c.ahead.Load()+drift.Load()) })
			go relay(upstream, client, func(f world.Frame) {
				shift(f, scheduleTime, -c.ahead.Load())
				if tap := c.tap.Load(); tap != nil {
					(*tap)(f)
				}
			})
		}
	}()
	return listener.Addr().String()
}

// shift moves a time in a frame by whole seconds, which keeps its length.
func shift(f world.Frame, pattern *regexp.Regexp, by int64) {
	const layout = "2006-01-02T15:04:05"
	if at := pattern.FindSubmatchIndex(f.Bytes); at != nil {
		if t, err := time.Parse(layout, string(f.Bytes[at[2]:at[3]])); err == nil {
			copy(f.Bytes[at[2]:], t.Add(time.Duration(by)).Format(layout))
		}
	}
}

// leaderOf returns the node that leads a stream, or any if there is no leader.
func (c *cluster) leaderOf(stream string) *process {
	if conn, err := nats.Connect(c.direct); err == nil {
		defer conn.Close()
		reply, err := conn.Request("$JS.API.STREAM.INFO."+stream, nil, 2*time.Second)
		for _, node := range c.nodes {
			if err == nil && strings.Contains(string(reply.Data), `"leader":"`+node.name+`"`) {
				return node
			}
		}
	}
	return c.nodes[0]
}

// whileDown kills every node, changes their data, and starts them again.
func (c *cluster) whileDown(change func() error) {
	end(syscall.SIGKILL, c.nodes...)
	must(c.t, change())
	for _, node := range c.nodes {
		node.start()
	}
}

func (c *cluster) signal(signal syscall.Signal) {
	for _, node := range c.nodes {
		node.signal(signal)
	}
}
