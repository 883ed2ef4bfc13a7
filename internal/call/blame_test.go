package call

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAFailureThatEveryElementMeetsEndsAsAnOutage(t *testing.T) {
	for hint := Refused; hint <= Suspicious; hint++ {
		for _, pause := range []time.Duration{0, time.Second} {
			for sinceSuccess, mostBlamed := range map[time.Duration]int{0: vouchedRefusals, vouchesFor: 0} {
				synctest.Test(t, func(t *testing.T) {
					var b Blame
					b.Succeeded()
					time.Sleep(sinceSuccess)
					began, verdicts := time.Now(), map[Verdict]int{}
					for n := 0; n <= mostInRun && time.Since(began) <= longestRun+time.Second; n++ {
						verdicts[b.Judge(hint, false)]++
						time.Sleep(pause)
					}
					if verdicts[DependencyAtFault] == 0 || verdicts[ElementAtFault] > mostBlamed {
						t.Errorf("hint %d, %s after a success, every %s: %v", hint, sinceSuccess, pause, verdicts)
					}
				})
			}
		}
	}
}

func TestOneElementThatIsPutOffForHoursIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Blame
		for try := range 50 {
			if verdict := b.Judge(Deferred, try > 0); verdict != Undecided {
				t.Fatalf("try %d: %d", try, verdict)
			}
			time.Sleep(15 * time.Minute)
		}
	})
}
