package call

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

var errDown = errors.New("down")

func TestIsolation(t *testing.T) {
	// An x is a bad element, which becomes a ! when it is blamed.
	for name, c := range map[string]struct {
		batch, want string
		// The try and the round, counted from 1, that meet an outage.
		downAtTry, downAtRound int
		tries                  int
	}{
		"alone":                   {batch: "x", want: "!"},
		"one among eight":         {batch: "..x.....", want: "..!.....", tries: 6},
		"the last of an odd size": {batch: "....x", want: "....!", tries: 4},
		"one in each half":        {batch: "x..x", want: "!..!", tries: 6},
		"only failed together":    {batch: "....", want: "....", tries: 2},
		"one among a hundred": {
			batch: "x" + strings.Repeat(".", 99), want: "!" + strings.Repeat(".", 99), tries: 14,
		},
		"an outage midway":       {batch: "x...", want: "x...", downAtTry: 3, tries: 3},
		"nobody vouches":         {batch: "x", want: "x", downAtRound: 1},
		"nobody vouches at last": {batch: "x.", want: "x.", downAtRound: 2, tries: 2},
	} {
		batch, tries, rounds, errBad := []byte(c.batch), 0, 0, errors.New("bad")
		err := Isolation[byte]{
			Try: func(part []byte) ([]Failure[byte], error) {
				if tries++; tries == c.downAtTry {
					return nil, errDown
				}
				if slices.Contains(part, 'x') {
					return []Failure[byte]{{part, errBad}}, nil
				}
				return nil, nil
			},
			Vouch: func() error {
				if rounds++; rounds == c.downAtRound {
					return errDown
				}
				return nil
			},
			Blame: func(element *byte, err error) {
				if errors.Is(err, errBad) {
					*element = '!'
				}
			},
		}.Run([]Failure[byte]{{batch, errBad}})
		if string(batch) != c.want || tries != c.tries || errors.Is(err, errDown) != (c.downAtTry+c.downAtRound > 0) {
			t.Errorf("%s: got %s after %d tries, and %v", name, batch, tries, err)
		}
	}
}
