package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig/testenv"
)

type object = map[string]any

// listmonk is an installation with one list of the sample readers. It has no
// recommender, so each reader's items are stored in their attributes.
type listmonk struct {
	db             *testenv.Database
	address, token string
	env            []string
	list           int
	// seeded is what the list holds.
	seeded subscribers
}

type subscribers struct {
	readers, items int
	fewerImages    bool
}

const (
	apiUser = "bench"
	// relayConnections is Daybreak's default maxConnections.
	relayConnections = 16
)

var apiToken = regexp.MustCompile(`LISTMONK_ADMIN_API_TOKEN="(\w+)"`)

// inListmonk has listmonk send the workload's mail, to the same stand-ins.
func (w workload) inListmonk(ctx context.Context, l *lab, name string) error {
	if w.relay != nil {
		return w.timeListmonk(ctx, l, name, "email", relayConnections)
	}
	return w.timeListmonk(ctx, l, name, "postback", l.listmonkWorkers)
}

// pacedListmonk has just the workers for scheduledRate. Its own rate limit would send in bursts.
func pacedListmonk(ctx context.Context, l *lab, name string) error {
	workers := int(scheduledRate*apiLatency/time.Second) + 1
	return workload{readers: l.cohort}.timeListmonk(ctx, l, name, "postback", workers)
}

// timeListmonk counts CPU from the campaign's creation, which leaves out start-up,
// and time from the first mail, which also leaves out listmonk's wait for work.
func (w workload) timeListmonk(ctx context.Context, l *lab, name, messenger string, workers int) error {
	m, err := l.listmonkFor(ctx, w)
	if err != nil {
		return err
	}
	readers, received := w.size(l), new(inbox.Counts)
	if w.relay == nil {
		w.relay = quickRelay // Unused, but listmonk must have one.
	}
	relay, err := w.relay(l, received)
	if err != nil {
		return err
	}
	defer relay.close()
	postback := serveAPI(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body) // A short body shows in the bytes.
		received.Bytes.Add(size)
		received.Requests.Add(1)
		received.Recipients.Add(1)
	}))
	defer postback.Close()
	if err := m.configure(ctx, workers, relay.port, postback.URL); err != nil {
		return err
	}
	p, err := start(m.command(ctx, l))
	if err != nil {
		return err
	}
	defer p.kill()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute+time.Duration(readers)*10*time.Millisecond)
	defer cancel()
	if err := p.Until(ctx, testenv.Listening(m.address)); err != nil {
		return err
	}
	if err := m.startCampaign(ctx, messenger, w.listmonkTemplate()); err != nil {
		return err
	}
	cpu := p.cpu()
	took, err := p.timeMails(ctx, received, readers)
	if err == nil {
		l.report.add(name, measured(received, took, p.cpu()-cpu, p.peak.Load()))
	}
	return err
}

// listmonkFor returns the installation, with a workload's readers and items in its list.
func (l *lab) listmonkFor(ctx context.Context, w workload) (*listmonk, error) {
	if l.listmonk == "" {
		return nil, fmt.Errorf("%w: it needs -listmonk", errSkipped)
	}
	if l.monk == nil {
		if err := l.installListmonk(ctx); err != nil {
			return nil, err
		}
	}
	want := subscribers{w.size(l), cmp.Or(w.items, sample.ItemsPerReader), w.fewerImages}
	if l.monk.seeded == want {
		return l.monk, nil
	}
	l.monk.seeded = want
	return l.monk, l.monk.seed(ctx, sample.Audience{Size: want.readers, UUIDs: true}, w.recommender())
}

func (m *listmonk) command(ctx context.Context, l *lab, flags ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.listmonk, append(flags, "--config=")...)
	cmd.Dir, cmd.Env = l.dir, m.env
	return cmd
}

func (l *lab) installListmonk(ctx context.Context) error {
	address := testenv.FreeAddress().String()
	db, err := startPostgres()
	if err != nil {
		return err
	}
	u, _ := url.Parse(db.URL) // testenv made it.
	password, _ := u.User.Password()
	m := &listmonk{db: db, address: address, env: []string{
		l.certificate.trust(), "GOGC=" + strconv.Itoa(l.listmonkGOGC), "LISTMONK_app__address=" + address,
		"LISTMONK_db__host=" + u.Hostname(), "LISTMONK_db__port=" + u.Port(), "LISTMONK_db__database=" + u.Path[1:],
		"LISTMONK_db__user=" + u.User.Username(), "LISTMONK_db__password=" + password, "LISTMONK_db__ssl_mode=disable",
		"LISTMONK_db__max_open=25", "LISTMONK_db__max_idle=25",
		"LISTMONK_ADMIN_USER=admin", "LISTMONK_ADMIN_PASSWORD=" + rand.Text(), "LISTMONK_ADMIN_API_USER=" + apiUser,
	}}
	l.monk = m
	output, err := m.command(ctx, l, "--install", "--yes").CombinedOutput()
	token := apiToken.FindSubmatch(output)
	if err != nil || token == nil {
		return fmt.Errorf("listmonk --install gave no API token (%w): %s", err, output)
	}
	m.token = string(token[1])
	return nil
}

// seed replaces the subscribers. Their attributes are stored uncompressed, which is quickest to read.
func (m *listmonk) seed(ctx context.Context, audience sample.Audience, items *sample.Recommender) error {
	conn, err := pgx.Connect(ctx, m.db.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	const empty = `TRUNCATE subscribers CASCADE;
		ALTER TABLE subscribers ALTER attribs SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)`
	if _, err := conn.Exec(ctx, empty); err != nil {
		return err
	}
	rows := pgx.CopyFromSlice(audience.Size, func(i int) ([]any, error) {
		r := audience.Reader(i + 1)
		return []any{r.ID, r.Email, r.Name, itemsJSON(items, i+1)}, nil
	})
	if _, err := conn.CopyFrom(ctx, pgx.Identifier{"subscribers"}, []string{"uuid", "email", "name", "attribs"},
		rows); err != nil {
		return err
	}
	if err := conn.QueryRow(ctx, "SELECT min(id) FROM lists").Scan(&m.list); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx,
		"INSERT INTO subscriber_lists (subscriber_id, list_id, status) SELECT id, $1, 'confirmed' FROM subscribers",
		m.list); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "VACUUM ANALYZE")
	return err
}

// configure points every messenger at loopback, and turns off the update check, before listmonk first serves.
func (m *listmonk) configure(ctx context.Context, workers, relayPort int, postbackURL string) error {
	// The last case's campaign may not have been recorded as finished, and would go on.
	if _, err := m.db.DB.ExecContext(ctx, "DELETE FROM campaigns"); err != nil {
		return err
	}
	// A worker rests for a second after so many mails. The rate also sizes the queue, so it is no higher than it must
	// be.
	rate := 10 + m.seeded.readers/workers*3/2
	for key, value := range (object{
		"app.check_updates": false, "app.root_url": "http://" + m.address, "privacy.disable_tracking": true,
		"app.concurrency": workers, "app.message_rate": rate, "app.notify_emails": []string{},
		"messengers": []object{
			{"enabled": true, "name": "postback", "root_url": postbackURL, "max_conns": workers, "timeout": "30s"},
		},
		"smtp": []object{{
			"enabled": true, "host": "127.0.0.1", "port": relayPort, "auth_protocol": "none", "tls_type": "STARTTLS",
			"max_conns": workers, "max_msg_retries": 2, "idle_timeout": "30s", "wait_timeout": "30s",
		}},
	}) {
		text, _ := json.Marshal(value) // Strings and numbers always marshal.
		if err := m.db.DB.QueryRowContext(ctx, "UPDATE settings SET value = $2 WHERE key = $1 RETURNING key", key,
			text).Scan(new(string)); err != nil {
			return fmt.Errorf("listmonk's setting %s: %w", key, err)
		}
	}
	return nil
}

func (m *listmonk) startCampaign(ctx context.Context, messenger, body string) error {
	bare, err := m.call(ctx, http.MethodPost, "templates",
		object{"name": "bare", "type": "campaign", "body": `{{ template "content" . }}`})
	if err != nil {
		return err
	}
	id, err := m.call(ctx, http.MethodPost, "campaigns", object{
		"name": "digest", "lists": []int{m.list}, "type": "regular", "content_type": "html", "messenger": messenger,
		"template_id": bare,
		"from_email":  "Example Reader <digest@example.com>",
		"subject":     "{{ (index .Subscriber.Attribs.items 0).title }}", "body": body,
	})
	if err == nil {
		_, err = m.call(ctx, http.MethodPut, fmt.Sprintf("campaigns/%d/status", id), object{"status": "running"})
	}
	return err
}

// call makes an API request, and returns the id of what it made or changed.
func (m *listmonk) call(ctx context.Context, method, path string, body object) (int64, error) {
	text, _ := json.Marshal(body) // Strings and numbers always marshal.
	request, err := http.NewRequestWithContext(ctx, method, "http://"+m.address+"/api/"+path, bytes.NewReader(text))
	if err != nil {
		return 0, err
	}
	request.SetBasicAuth(apiUser, m.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("listmonk answered %s %s with %s: %s", method, path, response.Status, reply)
	}
	return gjson.GetBytes(reply, "data.id").Int(), err
}
