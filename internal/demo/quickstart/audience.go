// Package quickstart owns what stands in for a team's own systems in
// config/samples/quickstart: a SQLite audience, a recommender, and an inbox with a page.
package quickstart

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"time"

	"daybreak.email/daybreak/internal/demo/sample"
)

const (
	// targetHour is the quickstart campaign's.
	targetHour = 8
	// headStart is the least time to the first target. A cohort whose delivery opens
	// before its campaign's broker first runs waits for the next day.
	headStart = 3 * time.Minute
)

// Seed creates a SQLite audience, unless the file exists. A manifest cannot know
// when it will be applied, so the readers are put where it is nearly time for
// their digest: in zones whose targets follow each other a minute apart.
func Seed(ctx context.Context, path string, readers, zones int, now time.Time) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Workers must never count half an audience.
	draft := path + ".draft"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := (sample.Audience{Size: readers, Now: now}).Seed(ctx, "sqlite:"+draft); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", draft)
	if err != nil {
		return err
	}
	for i, name := range dawnZones(now, zones) {
		if err == nil {
			_, err = db.ExecContext(ctx, "UPDATE users SET time_zone = ? WHERE id % ? = ?", name, zones, i)
		}
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// MaxZones keeps the westernmost of dawnZones east of -12:00.
const MaxZones = 120

// dawnZones returns fixed offsets that reach the target in turn, all on one local date.
func dawnZones(now time.Time, count int) []string {
	first := now.Add(headStart + time.Minute).Truncate(time.Minute).UTC()
	east := targetHour*60 - (first.Hour()*60 + first.Minute())
	if east <= -10*60 {
		east += 24 * 60
	}
	zones := make([]string, count)
	for i := range zones {
		zones[i] = first.In(time.FixedZone("", (east-i)*60)).Format("-07:00")
	}
	return zones
}
