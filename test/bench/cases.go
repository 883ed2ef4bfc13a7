package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
)

type spec = v1alpha1.DigestCampaignSpec

// benchCase is one measurement. run reports it under the case's name.
type benchCase struct {
	group, name, about string
	run                func(ctx context.Context, l *lab, name string) error
}

var cases = []benchCase{
	{"headline", "plain-loop", "html/template and encoding/json, with no I/O", plainLoop},
	{"headline", "chunks-of-one", "a message per reader, on a twentieth of the audience", workload{chunkSize: 1, shrink: 20}.run},
	{"headline", "batch", "the reference workload: PostgreSQL, a batch recommender, SendGrid", workload{}.run},
	{"headline", "per-reader", "one recommender call per reader", workload{perReader: true}.run},
	{"headline", "unshared", "no two readers share an item", workload{unshared: true}.run},
	{"headline", "smtp", "SMTP in place of SendGrid, with STARTTLS", workload{relay: quickRelay}.run},
	{"headline", "listmonk-http", "listmonk's HTTP postback; needs -listmonk", listmonkOver("postback")},
	{"headline", "listmonk-smtp", "listmonk's SMTP; needs -listmonk", listmonkOver("email")},

	{"schedule", "scheduled", "a cohort at 500 a second, with a batch recommender and 16 shards", scheduled(workload{}, 16)},
	{"schedule", "scheduled-256", "the same with 256 shards", scheduled(workload{}, 256)},
	{"schedule", "scheduled-per-reader", "a call per reader, and 16 shards", scheduled(workload{perReader: true}, 16)},
	{"schedule", "scheduled-per-reader-256", "the same with 256 shards", scheduled(workload{perReader: true}, 256)},

	{"sources", "chunks-of-100", "the chunks of a cohort that is planned at a low rate", workload{chunkSize: 100}.run},
	{"sources", "mysql", "the audience in MySQL", workload{engine: mysql}.run},
	{"sources", "sqlite", "the audience in SQLite", workload{engine: sqlite}.run},
	{"sources", "uuids", "UUIDs for ids", workload{uuids: true}.run},
	{"sources", "one-zone", "every reader in one zone", workload{zone: "UTC"}.run},
	{"sources", "sql-shared", "recommender.sql, the same for all", workload{edit: fromSQL(sample.TopPostsQuery)}.run},
	{"sources", "sql-per-reader", "recommender.sql, per reader", workload{edit: fromSQL(sample.RecommendationsQuery), recommendations: true}.run},
	{"sources", "item-query", "a recommender that returns ids, and itemQuery", workload{edit: fromIDs}.run},

	{"templates", "default-template", "the built-in template; a third of the items have no image", workload{edit: builtIn, fewerImages: true}.run},
	{"templates", "if-in-range", "two conditions on each item, which go both ways", workload{template: branching, fewerImages: true}.run},
	{"templates", "ragged", "from 3 to 10 items a reader", workload{count: func(n int) int { return 3 + n%8 }}.run},
	{"templates", "fifty-items", "50 items in the built-in template, on a fifth of the audience", workload{
		edit: func(s *spec) { builtIn(s); s.Recommender.MaxItems = 50 }, count: func(int) int { return 50 }, fewerImages: true, shrink: 5,
	}.run},

	{"content", "html-summaries", "the reference's summaries as HTML, sanitised, and a local date in each item", workload{
		template: richContent, paragraphs: 1, againstReference: true,
	}.run},
	{"content", "html-excerpts", "the same with two more paragraphs and a link, which doubles an item's size", workload{
		template: richContent, paragraphs: 3, againstReference: true,
	}.run},
	{"content", "long-html", "the same with 30 paragraphs, too long to share a request, on a fifth of the audience", workload{
		template: richContent, paragraphs: 30, againstReference: true, shrink: 5,
	}.run},

	{"idle", "idle", "a campaign that waits for its next lead window", idle},
	{"webhook", "webhook", "one feedback replica taking signed events", webhookEvents},

	{"scale", "day", "a filtered audience, with each role, the broker and the scheduler in its own process", wholeDay},
	{"scale", "passes", "what a scheduled day's cohorts cost the database, with and without the optional index", passes},
	{"scale", "questions", "status, plan and explain, on a made-up ledger of two weeks; integer ids only", questions},
}

// branching is the reference template with a picture only where there is one, and a badge on long reads.
var branching = strings.NewReplacer(
	`<td valign="top" width="120"`, `{{ if .image }}<td valign="top" width="120"`,
	"bicubic;\"></a>\n    </td>", "bicubic;\"></a>\n    </td>{{ end }}",
	` min read</td>`, ` min read{{ if gt .minutes 12 }} · <b style="color:#b4490b;">Long read</b>{{ end }}</td>`,
).Replace(sample.Template)

// richContent is the reference template for summaries that are HTML, with each item's time in the reader's zone.
var richContent = strings.NewReplacer(
	`<p style="margin:0 0 12px 0;`, `<div style="margin:0 0 12px 0;`,
	`{{ .summary }}</p>`, `{{ sanitizeHTML .summary }}</div>`,
	` min read</td>`, ` min read · {{ date "Mon 2 Jan, 15:04" .published }}</td>`,
).Replace(sample.Template)

func builtIn(s *spec) { s.Message.Template = nil }

func fromSQL(query string) func(*spec) {
	return func(s *spec) { s.Recommender = v1alpha1.Recommender{SQL: &v1alpha1.SQLRecommender{Query: query}} }
}

func fromIDs(s *spec) {
	s.Recommender.HTTP.BatchURL += "/ids"
	s.Recommender.ItemQuery = &v1alpha1.ItemQuery{Query: sample.ItemQuery}
}

func choose(o options) (chosen []benchCase, err error) {
	for name := range strings.SplitSeq(o.cases, ",") {
		found := slices.DeleteFunc(slices.Clone(cases), func(c benchCase) bool { return c.name != name && c.group != name })
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no case or group %q: -h lists them", name)
		}
		chosen = append(chosen, found...)
	}
	return chosen, nil
}

func describeCases(w io.Writer) {
	fmt.Fprintf(w, "\n  %-11s%s\n", "GROUP", "CASE")
	for _, c := range cases {
		fmt.Fprintf(w, "  %-11s%-26s%s\n", c.group, c.name, c.about)
	}
}
