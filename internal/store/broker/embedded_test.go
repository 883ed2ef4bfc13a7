package broker

import (
	"errors"
	"net"
	"testing"

	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/internal/model/campaign"
)

type stoppedServer struct{}

func (stoppedServer) InProcessConn() (net.Conn, error) { return nil, net.ErrClosed }

func TestAnEmbeddedBrokerThatIsDownIsGivenNoAddress(t *testing.T) {
	cfg, stopped := &campaign.Config{Name: "daily"}, nats.InProcessServer(stoppedServer{})
	if _, err := Connect(cfg, nil, stopped); !errors.Is(err, errEmbeddedDown) {
		t.Errorf("when connecting: %v", err)
	}
	b, err := Connect(cfg, nil, stopped, nats.RetryOnFailedConnect(true))
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if err := b.Connected(); !errors.Is(err, errEmbeddedDown) {
		t.Errorf("while reconnecting: %v", err)
	}
}
