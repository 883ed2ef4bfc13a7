package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/workers/shard"
)

// passes makes the queries of one scheduled day's shard stage: one for each cohort and shard.
func passes(ctx context.Context, l *lab, name string) error {
	o, err := workload{instant: true, filtered: true}.prepare(ctx, l)
	if err != nil {
		return err
	}
	defer o.close()
	path, err := o.writeManifest()
	if err != nil {
		return err
	}
	bundle, err := manifest.Load(path)
	if err != nil {
		return err
	}
	cfg, now := bundle.Config, time.Now()
	measure := func(what string, work func(*audience.DB) error) error {
		before, err := usageOf(ctx, o.db.DB)
		if err != nil {
			return err
		}
		db := audience.Open(cfg.Spec.Audience, bundle.Secrets)
		if err := errors.Join(work(db), db.Close()); err != nil {
			return err
		}
		after, err := usageOf(ctx, o.db.DB)
		l.report.line(what, "%s", after.since(before))
		return err
	}

	l.report.section(name)
	var census *ledger.Census
	err = measure("one census", func(db *audience.DB) (err error) {
		census, _, err = shard.TakeCensus(ctx, cfg, db, now)
		return err
	})
	if err != nil {
		return err
	}
	cohorts := scheduler.Cohorts(&cfg.Spec, schedule.DateOf(now), census.Counts)
	selectAll := func(db *audience.DB) error {
		found, err := selectCohorts(ctx, db, now, cohorts, census.Bounds)
		if eligible := o.audience.CountEligible(); err == nil && found != eligible {
			err = fmt.Errorf("the cohorts hold %d readers, and %d are eligible", found, eligible)
		}
		return err
	}
	if err := measure(fmt.Sprintf("%d cohorts", len(cohorts)), selectAll); err != nil {
		return err
	}
	if _, err := o.db.DB.ExecContext(ctx, "CREATE INDEX users_zone_id ON users (time_zone, id)"); err != nil {
		return err
	}
	err = measure("the same, with the index", selectAll)
	_, dropErr := o.db.DB.ExecContext(ctx, "DROP INDEX users_zone_id")
	return errors.Join(err, dropErr)
}

func selectCohorts(
	ctx context.Context, db *audience.DB, now time.Time, cohorts []*ledger.Cohort, bounds []string,
) (found int, err error) {
	const pageSize = 50_000 // As in the shard stage.
	for _, cohort := range cohorts {
		var groups []headcount.Group
		for _, g := range cohort.Groups {
			groups = append(groups, g.Group)
		}
		when := audience.When{Now: now, Date: string(cohort.Date), TargetAt: cohort.TargetAt}
		for shard := 0; shard <= len(bounds) && err == nil; shard++ {
			err = db.Select(ctx, when, audience.ShardRange(bounds, shard), groups, pageSize, func(ids []string) error {
				found += len(ids)
				return nil
			})
		}
	}
	return found, err
}
