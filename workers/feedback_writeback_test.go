package workers

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/ledger"
)

func TestItemIDsKeepTheirTypeAndOrder(t *testing.T) {
	items := []string{`{"id":12345678901234567}`, `{"title":"none"}`, `{"id":null}`, `{"id":"a\"b"}`}
	if got, want := itemIDs(items, campaign.Batch), `[12345678901234567,"a\"b"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheItemIDsOfAChunkOfAnySizeFitItsEntry(t *testing.T) {
	items := slices.Repeat([]string{`{"id":"` + strings.Repeat("x", 200) + `"}`}, 50)
	for _, readers := range []int{1, campaign.Batch, ledger.MaxChunk} {
		ids := itemIDs(items, readers)
		if all := readers * len(ids); all > (maxItemIDs+2)*campaign.Batch || len(ids) < 200 || !json.Valid([]byte(ids)) {
			t.Errorf("%d readers come to %d bytes, each with %s", readers, all, ids)
		}
	}
}
