package schedule

import (
	"math/rand/v2"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
)

type (
	left  = map[campaign.Role]int64
	rates = map[campaign.Role]float64
)

func TestForecast(t *testing.T) {
	eight, nine := WindowOf(defaults, "2027-01-12", time.UTC, 8), WindowOf(defaults, "2027-01-12", time.UTC, 9)
	both := func(n int64) left { return left{campaign.Generate: n, campaign.Send: n} }
	for name, c := range map[string]struct {
		now   string
		loads []Load
		rates rates
		want  Lateness
	}{
		"no limits":   {"00:00", []Load{{eight, both(1e9)}}, nil, Lateness{}},
		"just enough": {"00:00", []Load{{eight, both(3600)}}, rates{campaign.Send: 1}, Lateness{}},
		"sending waits for its hour": {
			"00:00", []Load{{eight, both(3660)}}, rates{campaign.Send: 1}, Lateness{
				campaign.Send, eight.Target, time.Minute,
			},
		},
		"generation is slower": {
			"00:00", []Load{{eight, both(8 * 3600)}}, rates{campaign.Generate: 1, campaign.Send: 4}, Lateness{
				campaign.Generate, eight.Target, 130 * time.Minute,
			},
		},
		"a backlog delays the next": {
			"00:00", []Load{{eight, both(4000)}, {nine, both(3800)}}, rates{campaign.Send: 1}, Lateness{
				campaign.Send, nine.Target, 10 * time.Minute,
			},
		},
		"the target has passed": {
			"08:05", []Load{{eight, left{campaign.Send: 1}}}, nil, Lateness{
				campaign.Send, eight.Target, 5 * time.Minute,
			},
		},
		"nothing is left": {"08:05", []Load{{eight, left{}}}, nil, Lateness{}},
	} {
		var got Lateness
		if late := Forecast(utc("2027-01-12 "+c.now), c.loads, c.rates); late != nil {
			got = *late
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestACrawlingStageIsLateForEveryCohort(t *testing.T) {
	loads := make([]Load, 50)
	for i := range loads {
		loads[i] = Load{WindowOf(defaults, Date("2027-01-12").Add(i), time.UTC, -1), left{campaign.Send: 1e9}}
	}
	if late := Forecast(utc("2027-01-12"), loads, rates{campaign.Send: 1e-6}); late == nil || late.By < 24*time.Hour {
		t.Errorf("got %+v", late)
	}
}

func TestEnoughMeetsEveryTarget(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 20_000 {
		demands, stage := randomDemands(random), campaign.Stages[random.IntN(3)]
		var loads []Load
		for _, d := range demands {
			loads = append(loads, Load{d.Window, left{stage: d.Readers}})
		}
		now := demands[0].Target.Add(-time.Duration(1+random.IntN(1<<random.IntN(16))) * time.Second)
		enough := Enough(now, loads, stage)
		if late := Forecast(now, loads, rates{stage: float64(enough)}); enough == 0 || late != nil {
			t.Fatalf("at %s, %d a second leaves %v late: %+v", now, enough, loads, late)
		}
		if lowest := densest(demands); stage == campaign.Generate && now.Before(demands[0].Lead) &&
			float64(enough) >= lowest+1 {
			t.Fatalf("%d a second is named where %g would do, for %v", enough, lowest, loads)
		}
	}
}

func TestEnoughNearTheTarget(t *testing.T) {
	loads := []Load{{WindowOf(defaults, "2027-01-12", time.UTC, -1), left{campaign.Generate: 54_000}}}
	for now, want := range map[string]int64{
		"06:00:00": 30, // Generation is planned to end at 06:30.
		"06:30:00": 10, // From then on, only the target counts.
		"08:00:00": 0,
	} {
		if got := Enough(utc("2027-01-12 "+now), loads, campaign.Generate); got != want {
			t.Errorf("at %s: got %d, want %d", now, got, want)
		}
	}
}

func TestEnoughLooksPastAMissedTarget(t *testing.T) {
	loads := []Load{
		{WindowOf(defaults, "2027-01-12", time.UTC, 8), left{campaign.Send: 3000}},
		{WindowOf(defaults, "2027-01-12", time.UTC, 9), left{campaign.Send: 6000}},
	}
	if got := Enough(utc("2027-01-12 08:05"), loads, campaign.Send); got != 3 {
		t.Errorf("got %d, want 3 for 9,000 readers in 50 minutes", got)
	}
}
