// Package demo owns what `daybreak demo` runs against: sample readers in
// SQLite, a recommender and an inbox on loopback, and a campaign that is due soon.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/zone"
)

const (
	// keptMails is how many mails the inbox keeps to look at, and savedMails how many of them become files.
	keptMails, savedMails = 30, 5
	// shortestLead is the least time to the target, which falls on a whole minute.
	shortestLead = 35 * time.Second
)

// picture is a sunrise in a colour of the item's own. The sample items' image URLs lead nowhere.
const picture = `data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 12 12'%3E` +
	`%3Cpath d='M0 0h12v12H0z' fill='hsl({{ .id }}70,60%25,86%25)'/%3E%3Ccircle cx='7' cy='7' r='2.6' ` +
	`fill='%23fff8e8'/%3E` +
	`%3Cpath d='M0 8q3-2 6 0t6-.5V12H0z' fill='hsl({{ .id }}70,38%25,58%25)'/%3E%3Cpath d='M0 10.5q4 .5 7-.8t5 ` +
	`.3v2H0z' fill='hsl({{ .id }}70,38%25,40%25)'/%3E%3C/svg%3E`

// Demo is a running demo.
type Demo struct {
	*manifest.Bundle
	// Target is when the readers, who all live in Zone, are due their digest.
	Target time.Time
	Zone   string
	// Asked counts the readers that the recommender was asked about, and Received the inbox's mails.
	Asked, Received atomic.Int64

	servers []*httptest.Server
	mu      sync.Mutex
	kept    []inbox.Mail
}

// Start creates so many readers in a directory, and starts the services.
func Start(ctx context.Context, dir string, readers int) (*Demo, error) {
	d := &Demo{Zone: dawnZone(time.Now())}
	database := "sqlite:" + filepath.Join(dir, "readers.db")
	if err := (sample.Audience{Size: readers, Zone: d.Zone}).Seed(ctx, database); err != nil {
		return nil, err
	}
	recommender := httptest.NewServer(&sample.Recommender{Observe: func(int) { d.Asked.Add(1) }})
	provider := httptest.NewServer(inbox.SendGrid(sample.APIKey, d.receive))
	d.servers = []*httptest.Server{recommender, provider}

	d.Target = time.Now().Add(shortestLead + time.Minute).Truncate(time.Minute).In(zone.Or(d.Zone, ""))
	lead := time.Until(d.Target).Truncate(time.Second)
	setup := sample.Setup{
		Name: "demo", DatabaseURL: database, RecommenderURL: recommender.URL, SendGridEndpoint: provider.URL,
		Templates: map[string]string{"body.html": strings.Replace(sample.Template, "{{ .image }}", picture, 1)},
		Edit: func(spec *v1alpha1.DigestCampaignSpec) {
			spec.Schedule = v1alpha1.Schedule{
				TargetHour: int32(d.Target.Hour()), TargetMinute: int32(d.Target.Minute()),
				LeadWindow: metav1.Duration{Duration: lead}, DeliveryWindow: metav1.Duration{
					Duration: (lead / 2).Truncate(time.Second),
				},
			}
		},
	}
	var err error
	if d.Bundle, err = manifest.Parse("the demo's manifest", setup.Manifest()); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// dawnZone returns the sample zone where it is nearest to 8 in the morning.
func dawnZone(now time.Time) string {
	distance := func(z sample.Zone) int {
		local := now.In(zone.Or(z.Name, ""))
		minutes := local.Hour()*60 + local.Minute() - 8*60
		return max(minutes, -minutes)
	}
	return slices.MinFunc(sample.Zones(), func(a, b sample.Zone) int { return distance(a) - distance(b) }).Name
}

func (d *Demo) receive(m inbox.Mail) {
	if d.Received.Add(1) <= keptMails {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.kept = append(d.kept, m)
	}
}

// Mails returns the first few mails that arrived.
func (d *Demo) Mails() []inbox.Mail {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.kept)
}

// SaveMails writes some of those to a directory, and returns the paths of their HTML parts.
func (d *Demo) SaveMails(dir string) ([]string, error) {
	var paths []string
	mails := d.Mails()
	for i, m := range mails[:min(len(mails), savedMails)] {
		stem := filepath.Join(dir, fmt.Sprintf("digest-%d", i+1))
		if err := errors.Join(os.WriteFile(stem+".html", []byte(m.HTML), 0o644),
			os.WriteFile(stem+".txt", []byte(m.Text), 0o644)); err != nil {
			return nil, err
		}
		paths = append(paths, stem+".html")
	}
	return paths, nil
}

// Close stops the services.
func (d *Demo) Close() {
	for _, server := range d.servers {
		server.Close()
	}
}
