package broker

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/test/rig/testenv/natstest"
)

var daily = &campaign.Config{Namespace: "news", Name: "daily"}

// withServer gives test a way to connect to a real server that has the campaign's streams.
func withServer(t *testing.T, test func(t *testing.T, connect func() *Broker)) {
	testenv.Bubble(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // Outlast the timers that the server leaves behind.
		s := natstest.Start(t, &server.Options{DontListen: true})
		connect := func() *Broker {
			b := must(Connect(daily, nil, nats.InProcessServer(s)))
			t.Cleanup(b.Close)
			return b
		}
		check(connect().Configure(t.Context()))
		test(t, connect)
	})
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// oldServer greets as NATS 2.11 does, and answers pings.
type oldServer struct{}

func (oldServer) InProcessConn() (net.Conn, error) {
	client, conn := net.Pipe()
	go func() {
		fmt.Fprint(conn,
			`INFO {"version":"2.11.9","proto":1,"headers":true,"jetstream":true,"max_payload":1048576}`+"\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	return client, nil
}

func TestAnOldServerIsRefusedByName(t *testing.T) {
	testenv.Bubble(t, func(t *testing.T) {
		b := must(Connect(daily, nil, nats.InProcessServer(oldServer{})))
		defer b.Close()
		err := b.Configure(t.Context())
		if fault, ok := errors.AsType[*errs.Stalling](err); !ok || fault.Reason != "BrokerTooOld" ||
			!strings.Contains(fault.Message, "2.11.9") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheClockMovesOnlyAsFarAsARoundTripProves(t *testing.T) {
	testenv.Bubble(t, func(t *testing.T) {
		for stamped, want := range map[time.Duration]time.Duration{
			time.Second: 0, // Within the round trip, so the clocks may agree.
			time.Hour:   time.Hour - 2*time.Second,
			-time.Hour:  -time.Hour,
		} {
			b, asked := &Broker{}, time.Now()
			time.Sleep(2 * time.Second)
			b.setClock(asked, asked.Add(stamped))
			if got := time.Until(b.Now()); got != want {
				t.Errorf("a stamp %s after asking sets the clock %s ahead, want %s", stamped, got, want)
			}
		}
	})
}
