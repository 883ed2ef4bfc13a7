package inspect

import (
	"context"
	"slices"

	"daybreak.email/daybreak/internal/audience"
	"daybreak.email/daybreak/internal/mail"
)

// sampleSize is how many real readers the recommender and the template are tried on.
const sampleSize = 10

func (d *desk) checkContent(ctx context.Context, _ struct{}) (f findings, _ error) {
	k, err := d.newPress(d.Config)
	if f.failed("recommender", err) {
		return f, nil
	}
	date := d.today()
	readers, err := d.sample(ctx, d.when(date, anyone))
	if err != nil || len(readers.Rows) == 0 || k.templates.CheckColumns(readers.Columns) != nil { // The audience's findings say which.
		f.add("recommender", Untried, "it needs an eligible reader, with the columns that the templates name")
		return f, nil
	}
	replies, err := k.recommend(ctx, d.when(date, anyone), readers.Rows)
	if f.failed("recommender", err) {
		return f, nil
	}
	var asked, rendered, addressed tally
	for i, reply := range replies {
		reader := &readers.Rows[i]
		_, err := mail.ParseAddress(reader.Email)
		addressed.count(reader, err)
		if asked.count(reader, reply.Err); reply.Err == nil && lacking(d.spec.Recommender, reply) == nil {
			rendered.count(reader, k.try(date, reader, reply))
		}
	}
	addressed.report(&f, "addresses", "can be mailed")
	if asked.firstErr == nil && rendered.tried == 0 {
		f.add("recommender", Fail, "it has fewer than %d items for each of %d readers, so they would be skipped: check its URL or query, itemsPath and minItems", d.spec.Recommender.MinItems, asked.tried)
	} else {
		asked.report(&f, "recommender", "got an answer")
	}
	rendered.report(&f, "template", "got a digest")
	return f, nil
}

func (d *desk) sample(ctx context.Context, when audience.When) (*audience.Readers, error) {
	ids, err := d.db.Sample(ctx, when, sampleSize)
	if err != nil {
		return nil, err
	}
	readers, err := d.db.Read(ctx, when, ids)
	if err == nil {
		readers.Rows = slices.DeleteFunc(readers.Rows, func(r audience.Reader) bool { return r.Fields == nil })
	}
	return readers, err
}

// tally is how one step went for the sample.
type tally struct {
	tried, failed int
	firstID       string
	firstErr      error
}

func (t *tally) count(reader *audience.Reader, err error) {
	if t.tried++; err == nil {
		return
	}
	if t.failed++; t.failed == 1 {
		t.firstID, t.firstErr = reader.ID, err
	}
}

// report fails a step that most readers fail. A few end as failed, and hold up nobody else.
func (t *tally) report(f *findings, check, success string) {
	verdict := Warn
	if 2*t.failed > t.tried {
		verdict = Fail
	}
	switch {
	case t.tried == 0:
		f.add(check, Untried, "it needs a reader with items")
	case t.failed == 0:
		f.add(check, Pass, "%d of %d sampled readers %s", t.tried, t.tried, success)
	default:
		f.add(check, verdict, "%d of %d sampled readers failed, such as %q: %v", t.failed, t.tried, t.firstID, t.firstErr)
	}
}
