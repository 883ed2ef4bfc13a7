package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/status"
)

// output is the value of -o.
type output string

func (o *output) String() string { return string(*o) }
func (o *output) Type() string   { return "format" }

func (o *output) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("use text or json")
	}
	*o = output(value)
	return nil
}

func (o *output) addFlag(cmd *cobra.Command) {
	*o = "text"
	cmd.Flags().VarP(o, "output", "o", "text or json")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp)))
}

// print writes a value as JSON, or has text describe it.
func (o *output) print(w io.Writer, value any, text func(*printer)) error {
	if *o == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	p := &printer{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	text(p)
	return p.Flush()
}

// printer writes text for people. Consecutive rows line up as a table.
type printer struct{ *tabwriter.Writer }

func (p *printer) row(cells ...string) { fmt.Fprintln(p, strings.Join(cells, "\t")) }

func (p *printer) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *printer) status(st *v1alpha1.DigestCampaignStatus) {
	for _, c := range st.Conditions {
		p.row(c.Type, string(c.Status), c.Message)
	}
	p.days(st.Days)
	if a := st.Audience; a != nil {
		if len(a.UnreadableZones) > 0 {
			p.line("\nUnreadable zones, which get the default: %s", byReason(a.UnreadableZones))
		}
		for _, advice := range a.Advice {
			p.line("\n%s", advice)
		}
	}
	if st.Ledger != nil && st.Ledger.Incident != "" {
		p.line("\nLedger: %s", st.Ledger.Incident)
	}
}

func (p *printer) days(days []v1alpha1.Day) {
	if len(days) == 0 {
		return
	}
	p.line("")
	p.row("DATE", "PHASE", "FILTERED", "SELECTED", "GENERATED", "SENT", "ON TIME", "SKIPPED", "FAILED", "EXPIRED", "UNKNOWN")
	for _, d := range days {
		cells := []string{d.Date, string(d.Phase)}
		for _, n := range []int64{status.Sum(d.Filtered), d.Selected, d.Generated, d.Sent, d.OnTime, status.Sum(d.Skipped), d.Failed, d.Expired, d.Unknown} {
			cells = append(cells, number(n))
		}
		p.row(cells...)
	}
	for _, d := range days {
		for i, reasons := range []map[string]int64{d.Skipped, d.Reasons} {
			if len(reasons) > 0 {
				p.line("%s %s: %s", d.Date, []string{"skipped", "not delivered"}[i], byReason(reasons))
			}
		}
	}
}

func number(n int64) string { return humanize.Comma(n) }

// byReason lists counts, largest first.
func byReason(counts map[string]int64) string {
	reasons := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(reasons, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	for i, reason := range reasons {
		reasons[i] = number(counts[reason]) + " " + reason
	}
	return strings.Join(reasons, ", ")
}
