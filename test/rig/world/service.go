package world

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/demo/inbox"
)

// Mood is how a service treats a request.
type Mood string

// The moods. Only Healthy, Slow, Breaking, Resetting and Withholding do what was asked. See relayFaults for their
// form in SMTP.
const (
	Healthy     Mood = ""
	Slow        Mood = "slow"
	Unavailable Mood = "unavailable"
	Throttling  Mood = "throttling"
	Erring      Mood = "erring"
	// Denying answers as SendGrid does for a sender that is not verified.
	Denying Mood = "denying"
	// Hanging never answers.
	Hanging Mood = "hanging"
	// Babbling answers 200 with a page that is not the API's.
	Babbling Mood = "answering rubbish"
	// Empty has items for nobody. It is only for a batch recommender.
	Empty Mood = "out of items"
	// Breaking does the work, and then drops the connection.
	Breaking Mood = "breaking its replies"
	// Resetting does the work, and then answers 503 as a proxy does whose connection to the service broke.
	Resetting Mood = "behind a proxy that resets"
	// Withholding does the work, and never answers. It is only for a relay.
	Withholding Mood = "withholding its replies"
	// Deferring puts off each recipient, and does not say why. It is only for a relay.
	Deferring Mood = "deferring"
)

// Denial is the message of a service that is Denying.
const Denial = "The from address does not match a verified Sender Identity"

// slowness is what Slow adds to each call.
const slowness = 2 * time.Second

// Service is the temper of the recommender or the provider.
type Service struct {
	// Latency passes between doing the work and answering. Set it before the first request.
	Latency time.Duration

	mu   sync.Mutex
	mood Mood
}

// Set changes how requests are treated from now on.
func (s *Service) Set(mood Mood) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mood = mood
}

func (s *Service) current() Mood {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mood
}

func (s *Service) serve(out http.ResponseWriter, r *http.Request, work http.Handler) {
	body, err := io.ReadAll(r.Body)
	if err != nil { // The caller died while asking.
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	switch s.current() {
	case Unavailable:
		inbox.Refuse(out, http.StatusServiceUnavailable)
	case Throttling:
		out.WriteHeader(http.StatusTooManyRequests)
	case Erring:
		out.WriteHeader(http.StatusInternalServerError)
	case Denying:
		http.Error(out, `{"errors":[{"field":"from","message":"`+Denial+`"}]}`, http.StatusForbidden)
	case Hanging:
		<-r.Context().Done()
	case Babbling:
		_, _ = io.WriteString(out, "<html>\x00\xff{[")
	case Empty:
		_, _ = io.WriteString(out, `{"users":{}}`)
	case Breaking:
		work.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	case Resetting:
		work.ServeHTTP(httptest.NewRecorder(), r)
		const reset = "upstream connect error or disconnect/reset before headers. reset reason: connection termination"
		http.Error(out, reset, http.StatusServiceUnavailable)
	case Slow:
		work.ServeHTTP(out, r)
		time.Sleep(slowness) // The reply is buffered until the handler returns.
	default:
		work.ServeHTTP(out, r)
		time.Sleep(s.Latency)
	}
}
