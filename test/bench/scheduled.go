package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/schedule"
)

const (
	// scheduledRate is how many readers a second a scheduled cohort generates, and then sends.
	scheduledRate = 500
	// cohortZone is the zone whose clock setClock moves.
	cohortZone = "Africa/Abidjan"
	// startUp is what `daybreak run` is given to start and to take its census.
	startUp = 2 * time.Second
)

// scheduled times one cohort of a workload on a schedule. Its CPU is counted from when the cohort is planned, since
// start-up would weigh on so few mails, and its rate from the first mail to the last.
func scheduled(w workload, shards int32) func(context.Context, *lab, string) error {
	return func(ctx context.Context, l *lab, name string) error {
		w.readers, w.zone = l.cohort, cohortZone
		o, err := w.prepare(ctx, l)
		if err != nil {
			return err
		}
		defer o.close()
		plan := evenSchedule(l.cohort)
		o.amend(func(s *spec) { s.Schedule, s.Shards = plan, shards })
		planned := time.Now().Add(startUp)
		target := planned.Add(schedule.Tick(plan) + plan.LeadWindow.Duration + time.Second).Truncate(time.Second)
		if err := setClock(o.dir, target, plan.TargetHour); err != nil {
			return err
		}
		o.env = append(o.env, "ZONEINFO="+o.dir)
		p, err := o.startRun(ctx, l, nil)
		if err != nil {
			return err
		}
		defer p.kill()
		ctx, cancel := context.WithDeadline(ctx, target.Add(time.Minute))
		defer cancel()
		if err := p.Until(ctx, func() bool { return time.Now().After(planned) }); err != nil {
			return err
		}
		cpu := p.cpu()
		took, err := p.timeMails(ctx, &o.received, l.cohort)
		if err != nil {
			return err
		}
		time.Sleep(3 * apiLatency) // The last mails are answered and settled.
		if received, asked := o.received.Recipients.Load(), o.asked.Load(); max(received, asked) > int64(l.cohort) {
			return fmt.Errorf("%d readers cost %d mails and %d recommendations", l.cohort, received, asked)
		}
		l.report.add(name, measured(&o.received, took, p.cpu()-cpu, p.peak.Load()))
		return nil
	}
}

// evenSchedule has the windows in which so many readers are generated and sent at scheduledRate, beside the reserves.
func evenSchedule(readers int) (s v1alpha1.Schedule) {
	span := time.Duration(readers) * time.Second / scheduledRate
	s.TargetHour = 8
	s.DeliveryWindow.Duration = max(span+5*time.Second, span*12/11)
	s.LeadWindow.Duration = max((span+s.DeliveryWindow.Duration)*9/8, 30*time.Second)
	return s
}

// setClock writes a zoneinfo directory in which cohortZone's clocks strike an hour at an instant.
// With a real zone a target is a whole minute, for which each case would have to wait.
func setClock(dir string, at time.Time, hour int32) error {
	offset := time.Duration(hour)*time.Hour - at.Sub(at.Truncate(24*time.Hour))
	if offset < -12*time.Hour {
		offset += 24 * time.Hour
	}
	// RFC 8536, version 1, with no transitions and one type of local time.
	file, err := binary.Append(nil, binary.BigEndian, struct {
		Magic             [20]byte
		_                 [4]uint32
		Types, NameLength uint32
		Offset            int32
		_                 [2]byte
		Name              [4]byte
	}{Magic: [20]byte{'T', 'Z', 'i', 'f'}, Types: 1, NameLength: 4, Offset: int32(offset.Seconds()), Name: [4]byte{
		'L', 'M', 'T',
	}})
	path := filepath.Join(dir, cohortZone)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, file, 0o600)
}
