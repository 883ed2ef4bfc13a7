package provider_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/provider"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line is parsed later, and overrides it.
	os.Exit(m.Run())
}

// errorKind is how the send stage tells errors apart.
func errorKind(err error) string {
	if _, ok := errors.AsType[*errs.Stalling](err); ok {
		return "fault"
	} else if err != nil {
		return "outage"
	}
	return "none"
}

// expect sends the messages, and checks that all have one outcome.
func (s *service) expect(
	ctx context.Context, t *testing.T, messages []*mail.Message, outcome provider.Outcome, kind string,
) error {
	t.Helper()
	results, err := s.Send(ctx, messages)
	if errorKind(err) != kind {
		t.Errorf("error = %v, want kind %s", err, kind)
	}
	if err != nil && (strings.Contains(err.Error(), "@") || strings.Contains(err.Error(), s.secret.Load().(string))) {
		t.Errorf("the error leaks: %v", err)
	}
	wrong := func(r provider.Result) bool {
		return r.Outcome != outcome || (r.Reason != "") != (outcome == provider.Failed || outcome == provider.Unknown)
	}
	if len(results) != len(messages) || slices.ContainsFunc(results, wrong) {
		t.Errorf("results = %v, want %d of outcome %d", results, len(messages), outcome)
	}
	return err
}

func (s *service) expectDelivered(t *testing.T, n int) {
	t.Helper()
	if got := len(s.take(t)); got != n {
		t.Errorf("%d mails were delivered, want %d", got, n)
	}
}

func TestEachReaderGetsTheirOwnMailAtFullCapacity(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		calls, size := s.Capacity()
		messages := digests(calls * size)
		var running sync.WaitGroup
		for chunk := range slices.Chunk(messages, size) {
			running.Go(func() { _ = s.expect(t.Context(), t, chunk, provider.Sent, "none") })
		}
		running.Wait()

		mails := s.take(t)
		for _, m := range messages {
			got := mails[m.To]
			if got.Subject != m.Subject || got.HTML != m.HTML.String() || got.Text != m.Text.String() ||
				got.Headers["List-Unsubscribe"] != m.Headers[0].Value ||
				got.From != "Éxample Reader <digest@example.com>" || got.ReplyTo != "help@example.com" {
				t.Fatalf("%s got %+v", m.To, got)
			}
		}
	})
}

func TestOneBadAddressFailsOnlyItsReader(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		messages := digests(100)
		messages[37].To = unwanted
		want := slices.Repeat([]provider.Result{{Outcome: provider.Sent}}, 100)
		want[37] = provider.Result{Outcome: provider.Failed, Reason: "addressRejected"}
		results, err := s.Send(t.Context(), messages)
		if said := results[37].Said; !strings.Contains(said, "No such user [address]") {
			t.Errorf("the service's words are %q", said)
		}
		if results[37].Said = ""; err != nil || !slices.Equal(results, want) {
			t.Errorf("Send = %v, %v", results, err)
		}
		s.expectDelivered(t, 99)
	})
}

func TestMailWaitsWhileTheServiceRefusesIt(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		s.become(busy)
		_ = s.expect(t.Context(), t, digests(4), provider.NotTaken, "outage")
		s.become(unverified)
		if err := s.expect(t.Context(), t, digests(4), provider.NotTaken, "fault"); !strings.Contains(fmt.Sprint(err),
			"is not a known sender") {
			t.Errorf("the service's words are missing from %q", err)
		}
		s.expectDelivered(t, 0)

		s.become(healthy)
		_ = s.expect(t.Context(), t, digests(4), provider.Sent, "none")
		s.expectDelivered(t, 4)
	})
}

func TestNoConnectionTakesNothing(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		s.stop()
		_ = s.expect(t.Context(), t, digests(4), provider.NotTaken, "outage")
	})
}

func TestLostReplyIsUnknownAndNotRepeated(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		// Reused connections are the ones that a client is tempted to retry on.
		_ = s.expect(t.Context(), t, digests(16), provider.Sent, "none")
		s.expectDelivered(t, 16)
		s.become(losesReplies)
		_ = s.expect(t.Context(), t, digests(4), provider.Unknown, "outage")
		s.expectDelivered(t, 4)
	})
}

func TestAWholeCallIsInFlightAndTimesOutAsUnknown(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		_, size := s.Capacity()
		s.become(hangs)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for range size {
				<-s.hanging
			}
			cancel()
		}()
		_ = s.expect(ctx, t, digests(size), provider.Unknown, "outage")
		s.expectDelivered(t, size)
	})
}

func TestNothingStartsAfterTheDeadline(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		_ = s.expect(t.Context(), t, digests(16), provider.Sent, "none")
		s.expectDelivered(t, 16)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_ = s.expect(ctx, t, digests(8), provider.NotTaken, "outage")
		s.expectDelivered(t, 0)
	})
}

func TestNothingStartsOnceTheRecheckIsStale(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		_ = s.expect(provider.WithStartBy(t.Context(), time.Now()), t, digests(8), provider.NotTaken, "none")
		s.expectDelivered(t, 0)
		_ = s.expect(provider.WithStartBy(t.Context(), time.Now().Add(time.Hour)), t, digests(8), provider.Sent, "none")
		s.expectDelivered(t, 8)
	})
}

func TestRotatedCredentialsTakeHoldAtOnce(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		_ = s.expect(t.Context(), t, digests(16), provider.Sent, "none")
		s.secret.Store("battery-staple")
		_ = s.expect(t.Context(), t, digests(4), provider.NotTaken, "fault")
		s.secret.Store(goodSecret + "\n")
		_ = s.expect(t.Context(), t, digests(4), provider.Sent, "none")
	})
}

func TestCheckTriesTheCredentialsAndTheSenderWithoutSending(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *service) {
		if err := s.Check(t.Context()); err != nil {
			t.Error(err)
		}
		s.become(unverified)
		if err := s.Check(t.Context()); errorKind(err) != "fault" {
			t.Errorf("with a refused sender: %v", err)
		}
		s.become(healthy)
		s.secret.Store("battery-staple")
		if err := s.Check(t.Context()); errorKind(err) != "fault" {
			t.Errorf("with wrong credentials: %v", err)
		}
		s.expectDelivered(t, 0)
	})
}

// awkward is text that means something to JSON, SendGrid, SMTP or MIME.
var awkward = []string{
	"", " ", "\t", "\n", ".", "\n.\n", " \n", `"`, `\`, "=", "=3D", "=\n", "\x00", "-", "-name-", "%name%", "{{ .x }}",
	"[unsubscribe]",
	"<%body%>", "=?utf-8?q?x?=", "\n--=_daybreak--\n", "\nBcc: x@example.com", "é", "日本語", "مرحبا", "🌅", "\u2028",
	"plain words", strings.Repeat("x", 74), strings.Repeat("long ", 250), strings.Repeat("長", 1200),
}

func TestAnyTextArrivesAsWritten(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 4), func(pieces []string) string {
		return strings.Join(pieces, "")
	})
	line := rapid.Map(text, func(s string) string { return "A" + strings.ReplaceAll(s, "\n", " ") + "Z" })
	shape := rapid.Map(rapid.SliceOfN(text, 1, 8), func(static []string) *mail.Shape {
		static[0] = "Hello" + static[0]
		return &mail.Shape{Static: static}
	})
	eachProvider(t, func(t *testing.T, s *service) {
		rapid.Check(t, func(t *rapid.T) {
			shapes := rapid.SampledFrom(rapid.SliceOfN(shape, 1, 2).Draw(t, "shapes"))
			values := rapid.SampledFrom(rapid.SliceOfN(text, 1, 5).Draw(t, "values")) // Few, so that some are equal.
			body := func() mail.Body {
				shape := shapes.Draw(t, "shape")
				return mail.Body{
					Shape: shape, Values: rapid.SliceOfN(values, len(shape.Static)-1, len(shape.Static)-1).Draw(t,
						"body"),
				}
			}
			messages := digests(rapid.IntRange(1, 8).Draw(t, "readers"))
			for _, m := range messages {
				m.Subject, m.HTML, m.Text = line.Draw(t, "subject"), body(), body()
				m.Headers = []mail.Header{{Name: "X-Topic", Value: line.Draw(t, "header")}}
			}

			results, err := s.Send(t.Context(), messages)
			mails := s.take(t)
			for i, m := range messages {
				got := mails[m.To]
				if got.Subject != m.Subject || got.HTML != m.HTML.String() || got.Text != m.Text.String() ||
					got.Headers["X-Topic"] != m.Headers[0].Value {
					t.Fatalf("reader %d (%v, %v) got %q\nwant %q, %q, %q", i, results[i], err, got, m.Subject, m.HTML,
						m.Text)
				}
			}
		})
	})
}
