package recommender

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
)

// The limits that docs/recommender.md states.
const (
	// maxReply bounds one reader's reply, or their entry in a batch reply.
	maxReply = 1 << 20
	// maxBatchReply has room for a few readers far past maxReply, so that they fail alone at once.
	maxBatchReply = 16 << 20
	// maxShared bounds the top-level items of a batch reply.
	maxShared = 100_000
	// maxDepth bounds the nesting of an item, and of Data.
	maxDepth = 64
)

// checkDepth takes valid JSON. Few values have enough brackets to need a second look.
func checkDepth(value string) error {
	if strings.Count(value, "{")+strings.Count(value, "[") <= maxDepth {
		return nil
	}
	for dec := jsontext.NewDecoder(strings.NewReader(value), lenient); dec.StackDepth() <= maxDepth; {
		if _, err := dec.ReadToken(); err != nil {
			return nil // The end of the value.
		}
	}
	return errs.NewRefusal(outcome.ReasonReplyMalformed,
		"the recommender's reply is nested more than %d deep: flatten it", maxDepth)
}
