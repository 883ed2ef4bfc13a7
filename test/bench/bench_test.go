package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv(partVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestASmallRunPrintsEveryKindOfFigure(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	testenv.Program(t, "postgres")
	testenv.Program(t, "kube-apiserver")
	var out strings.Builder
	args := []string{"-daybreak", testenv.Binary(t), "-readers", "300", "-idle-for", "200ms", "-cases", "plain-loop,one-zone,batch,webhook,scale"}
	if err := run(t.Context(), args, &out); err != nil {
		t.Fatalf("%v\n%s", err, out.String())
	}
	for _, want := range []string{
		`one-zone +300 +[\d,]+ +[1-9][\d.]+ +[1-9]\d+ MB`,
		`batch +[\d.]+× less CPU than plain-loop +target at least 5×`,
		`deliveries, in order +\d+ events`,
		`database .* [1-9][\d,]+ rows`,
		`a new operator +the day's counts`,
		`with the index`,
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("nothing matches %q in:\n%s", want, out.String())
		}
	}
}

func TestTwoBinariesTakeTurns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	testenv.Program(t, "postgres")
	var out strings.Builder
	binary := testenv.Binary(t)
	args := []string{"-daybreak", binary, "-against", binary, "-rounds", "1", "-readers", "100", "-cases", "html-summaries"}
	err := run(t.Context(), args, &out)
	if err != nil || !regexp.MustCompile(`html-summaries against batch +\d+\.\d+×`).MatchString(out.String()) {
		t.Errorf("%v\n%s", err, out.String())
	}
}

func TestTheContentTemplateSanitisesAndDatesEachItem(t *testing.T) {
	if !strings.Contains(richContent, "sanitizeHTML") || !strings.Contains(richContent, ".published") ||
		strings.Count(richContent, "<div") != strings.Count(richContent, "</div>") {
		t.Error("the sample template has changed")
	}
}

func TestWrongCountsFailARun(t *testing.T) {
	for name, c := range map[string]struct {
		day      v1alpha1.Day
		received int64
		right    bool
	}{
		"all sent":        {v1alpha1.Day{Selected: 10, Sent: 10}, 10, true},
		"one at midnight": {v1alpha1.Day{Selected: 10, Sent: 9, Expired: 1}, 9, true},
		"one lost":        {v1alpha1.Day{Selected: 10, Sent: 10}, 9, false},
		"one twice":       {v1alpha1.Day{Selected: 10, Sent: 10}, 11, false},
		"one failed":      {v1alpha1.Day{Selected: 10, Sent: 9, Failed: 1}, 9, false},
		"one unselected":  {v1alpha1.Day{Selected: 9, Sent: 9}, 9, false},
	} {
		o := &world{audience: sample.Audience{Size: 10, AllEligible: true}}
		o.received.Recipients.Store(c.received)
		if err := o.verify([]v1alpha1.Day{c.day}); (err == nil) != c.right {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheBranchingTemplateHasBothConditions(t *testing.T) {
	if got := strings.Count(branching, "{{ if "); got != 2 {
		t.Errorf("it has %d: the sample template has changed", got)
	}
}

func TestTheChartInTheDocsIsCurrent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "load.svg")
	if err := drawLoad(path, t.Output()); err != nil {
		t.Fatal(err)
	}
	drawn, _ := os.ReadFile(path)
	kept, _ := os.ReadFile("../../docs/images/load.svg")
	// Only the peaks: the last digit of a coordinate may differ between processors.
	peaks := regexp.MustCompile(`peak \d+`)
	if got, want := strings.Join(peaks.FindAllString(string(kept), -1), ", "), strings.Join(peaks.FindAllString(string(drawn), -1), ", "); got != want {
		t.Errorf("the chart shows %q and the plan gives %q: run go run ./test/bench -chart docs/images/load.svg", got, want)
	}
}
