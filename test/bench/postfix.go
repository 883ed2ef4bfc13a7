package main

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/test/rig/testenv"
)

const postfixMain = `compatibility_level = 3.6
queue_directory = DIR/queue
data_directory = DIR/data
maillog_file = /dev/stdout
myhostname = relay.invalid
mydestination =
alias_maps =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
default_transport = discard
in_flow_delay = 0
smtpd_peername_lookup = no
smtpd_tls_security_level = encrypt
smtpd_tls_chain_files = DIR/chain.pem
`

// postfixMaster has no SMTP client among its services, so no mail can leave.
const postfixMaster = `ADDRESS inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
tlsmgr unix - - n 1000? 1 tlsmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
anvil unix - - n - 1 anvil
discard unix - - n - - discard
postlog unix-dgram n - n - 1 postlogd
`

// postfix starts an instance of Postfix with a directory of its own. It queues each mail on disk, and then discards it.
func postfix(l *lab, received *inbox.Counts) (relay, error) {
	dir, err := os.MkdirTemp("", "daybreak-postfix-") // The lab's directory is closed to Postfix's user.
	if err != nil {
		return relay{}, err
	}
	address := testenv.FreeAddress()
	log, logWriter := io.Pipe()
	go countDiscarded(log, received)
	var master *testenv.Process
	stop := func() {
		if master != nil {
			master.Signal(syscall.SIGTERM) // It passes this on to its services.
			_ = master.Wait()              // It ends by the signal.
		}
		_ = logWriter.Close()
		_ = os.RemoveAll(dir) // At worst a temporary directory is left.
	}
	cmd, err := configurePostfix(dir, address.String(), l.certificate)
	if err == nil {
		cmd.Stdout = logWriter
		master, err = testenv.StartProcess(cmd)
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
		defer cancel()
		err = master.Until(ctx, testenv.Listening(address.String()))
	}
	if err != nil {
		stop()
		return relay{}, fmt.Errorf("%w: Postfix, which must be installed and needs root, did not start: %w", errSkipped,
			err)
	}
	return relay{address.Port, stop}, nil
}

// configurePostfix fills an instance's directory, and returns the command that runs it.
func configurePostfix(dir, address string, c certificate) (*exec.Cmd, error) {
	daemons, err := exec.Command("postconf", "-dh", "daemon_directory").Output()
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(c.PrivateKey)
	if err != nil {
		return nil, err
	}
	chain := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), c.pem...)
	fill := strings.NewReplacer("DIR", dir, "ADDRESS", address).Replace
	if err := errors.Join(
		os.Chmod(dir, 0o755),
		os.Mkdir(filepath.Join(dir, "queue"), 0o755),
		os.WriteFile(filepath.Join(dir, "main.cf"), []byte(fill(postfixMain)), 0o644),
		os.WriteFile(filepath.Join(dir, "master.cf"), []byte(fill(postfixMaster)), 0o644),
		os.WriteFile(filepath.Join(dir, "chain.pem"), chain, 0o600),
	); err != nil {
		return nil, err
	}
	// It creates the queues.
	if output, err := exec.Command("postfix", "-c", dir, "check").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("postfix check: %w: %s", err, output)
	}
	return exec.Command(filepath.Join(strings.TrimSpace(string(daemons)), "master"), "-c", dir, "-s"), nil
}

// countDiscarded counts mail from Postfix's log.
func countDiscarded(log io.Reader, received *inbox.Counts) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var size int64
		_, rest, _ := strings.Cut(lines.Text(), ", size=")
		if _, err := fmt.Sscanf(rest, "%d,", &size); err == nil {
			received.Bytes.Add(size)
			received.Requests.Add(1)
		}
		if strings.Contains(lines.Text(), " status=sent ") {
			received.Recipients.Add(1)
		}
	}
}
