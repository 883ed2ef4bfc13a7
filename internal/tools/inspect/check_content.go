package inspect

import (
	"context"
	"slices"

	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/recommender"
)

// sampleSize is how many real readers the recommender and the template are tried on.
const sampleSize = 10

func (ins *Inspector) checkContent(ctx context.Context, _ struct{}) (f findings, _ error) {
	pv, err := ins.newPreviewer(ins.Config)
	if f.failed("recommender", err) {
		return f, nil
	}
	date := ins.today()
	readers, read := ins.sample(ctx, ins.When(date, AnyGroup))
	if read.failed > 0 {
		read.report(&f, "rows", "")
	}
	if len(readers.Rows) == 0 || pv.templates.CheckColumns(readers.Columns) != nil { // The audience's findings say which.
		f.add("recommender", Untried, "it needs an eligible reader, with the columns that the templates name")
		return f, nil
	}
	replies, err := pv.recommend(ctx, ins.When(date, AnyGroup), readers.Rows)
	if err == nil {
		readers.Rows, replies, err = ins.widenSample(ctx, pv, ins.When(date, AnyGroup), readers.Rows, replies)
	}
	if f.failed("recommender", err) {
		return f, nil
	}
	var asked, rendered, addressed tally
	proofs := newProofreader(ins.Config)
	pv.composer.Observe = proofs.observe
	for i, reply := range replies {
		reader := &readers.Rows[i]
		_, err := mail.ParseAddress(reader.Email)
		addressed.count(reader, err)
		if asked.count(reader, reply.Err); reply.Err == nil && compose.CheckItems(ins.Config, len(reply.Items)) == nil {
			message, err := pv.compose(date, reader, reply)
			if rendered.count(reader, err); err == nil {
				proofs.read(message, reply.Items)
				f.checkOneClick("spec.unsubscribe.link.url", oneClickLink(message))
			}
		}
	}
	addressed.report(&f, "addresses", "can be mailed")
	if nothing := asked.firstErr == nil && rendered.tried == 0; nothing && campaign.AllowsEmptyDays(&ins.Spec.Recommender) {
		f.add("recommender", Warn, "it has nothing for %d readers today, which is normal if nothing is new", asked.tried)
	} else if nothing {
		f.add("recommender", Fail, "it has fewer than %d items for each of %d readers, so they would be skipped: check its URL or query, itemsPath and minItems", ins.Spec.Recommender.MinItems, asked.tried)
	} else {
		asked.report(&f, "recommender", "got an answer")
	}
	rendered.report(&f, "template", "got a digest")
	return append(f, proofs.report()...), nil
}

// widenSample asks about a whole batch if that can tell more than the sample: a batched recommender may cut it
// short, and one that has items for few readers may have had none for the sample. Such a reader joins the sample.
func (ins *Inspector) widenSample(
	ctx context.Context, pv *previewer, when audience.When, readers []audience.Reader, replies []recommender.Reply,
) ([]audience.Reader, []recommender.Reply, error) {
	telling := func(r recommender.Reply) bool { return r.Err != nil || len(r.Items) > 0 }
	told := slices.ContainsFunc(replies, telling)
	if len(readers) < sampleSize || (told && !pv.source.Batched()) {
		return readers, replies, nil
	}
	ids, _ := ins.DB.Sample(ctx, when, campaign.Batch) // The audience's findings have its error.
	batch, err := ins.DB.Read(ctx, when, ids)
	if err != nil { // One bad row fails it, and the sample has shown what the rows are like.
		return readers, replies, nil //nolint:nilerr // As above.
	}
	rows := slices.DeleteFunc(batch.Rows, func(r audience.Reader) bool { return r.Fields == nil })
	more, err := pv.recommend(ctx, when, rows)
	if i := slices.IndexFunc(more, telling); i >= 0 && !told {
		readers, replies = append(readers, rows[i]), append(replies, more[i])
	}
	return readers, replies, err
}

// sample reads each row alone, since the query may fail on a column that the census does not read.
func (ins *Inspector) sample(ctx context.Context, when audience.When) (readers audience.Readers, read tally) {
	ids, _ := ins.DB.Sample(ctx, when, sampleSize) // The audience's findings have its error.
	for _, id := range ids {
		one, err := ins.DB.Read(ctx, when, []string{id})
		if read.count(&audience.Reader{ID: id}, err); err == nil && one.Rows[0].Fields != nil {
			readers.Columns, readers.Rows = one.Columns, append(readers.Rows, one.Rows[0])
		}
	}
	return readers, read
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
