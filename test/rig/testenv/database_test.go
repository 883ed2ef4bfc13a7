package testenv

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestRowsSurviveAnOutage(t *testing.T) {
	for name, open := range map[string]func(testing.TB) *Database{"postgres": Postgres, "mysql": MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := open(t)
			if _, err := d.DB.Exec("CREATE TABLE t (n int); INSERT INTO t VALUES (7)"); err != nil {
				t.Fatal(err)
			}
			d.Stop()
			if d.DB.Ping() == nil {
				t.Fatal("a stopped server answered")
			}
			d.Start()
			var n int
			if err := d.DB.QueryRow("SELECT n FROM t").Scan(&n); err != nil || n != 7 {
				t.Fatalf("got %d, %v", n, err)
			}
		})
	}
}

func TestServerDiesWithItsOwner(t *testing.T) {
	if os.Getenv("TESTENV_OWNER") != "" {
		d := Postgres(t)
		fmt.Println(d.server.port, d.server.dir)
		time.Sleep(time.Minute)
		return
	}
	t.Parallel()
	Program(t, "postgres")
	owner := exec.Command(os.Args[0], "-test.run=^TestServerDiesWithItsOwner$")
	owner.Env = append(os.Environ(), "TESTENV_OWNER=1")
	out, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	port, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("the owner said %q: %v", line, err)
	}
	_ = owner.Process.Kill()
	_ = owner.Wait()

	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat(dir); err == nil {
			continue
		}
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return
		}
	}
	t.Fatal("the server or its directory is still there")
}
