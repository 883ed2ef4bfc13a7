package replies

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestTrimmedRepliesSayWhatTheyKept(t *testing.T) {
	body := `"body":"` + strings.Repeat("x", smallItem) + `"`
	given := []Reply{
		{Items: []string{`{"id":1,` + body + `, "\u0074itle": {"a":1}}`, `{"id":2,"other":3}`}},
		{Items: []string{`{` + body + `}`, `7`}},
	}
	fields := Fields{"id", "title"}
	fields.Trim(given)
	var got []Reply
	if err := Unpack(Pack([]string{"1", "2"}, given)[0], func(_ string, r Reply) { got = append(got, r) }); err != nil {
		t.Fatal(err)
	}
	if want := []string{`{"id":1,"\u0074itle":{"a":1}}`, `{"id":2,"other":3}`}; !slices.Equal(got[0].Items, want) {
		t.Errorf("got %q, want %q", got[0].Items, want)
	}
	lacks := func(r Reply) string {
		return fmt.Sprint(r.Lacks(fields), r.Lacks(Fields{"id"}), r.Lacks(Fields{"body", "id"}), r.Lacks(nil))
	}
	if trimmed, whole := lacks(got[0]), lacks(got[1]); trimmed != "false false true true" || strings.Contains(whole,
		"true") {
		t.Errorf("the trimmed reply lacks %s, and the whole one %s", trimmed, whole)
	}
}

func TestBudgetAdmitsReadersByTheSizeOfReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &Budget{Bytes: 1 << 20, AtFirst: 100}
		admitted := make(chan int, 1)
		take := func(wanted int) (release func()) {
			readers, release, _ := b.Take(t.Context(), wanted)
			admitted <- readers
			return release
		}
		want := func(readers int) {
			t.Helper()
			synctest.Wait()
			got := 0
			if len(admitted) > 0 {
				got = <-admitted
			}
			if got != readers {
				t.Fatalf("%d readers were admitted, want %d", got, readers)
			}
		}
		release := take(500)
		want(100)
		go take(500)
		want(0)
		b.Observe([]Reply{{Received: 16 << 10}}) // 64 fit.
		want(0)
		release()
		want(32)
		b.Observe(make([]Reply, 1000))
		take(500)
		want(500)
	})
}

func TestStoredFormatOfTrimmedReplies(t *testing.T) {
	// This is what version 2 stored. Every later release must read it.
	const golden = "021348013100000100087b226964223a317d01026964"
	stored, _ := hex.DecodeString(golden)
	got := unpackAll(t, stored)["1"]
	if !slices.Equal(got.Items, []string{`{"id":1}`}) || got.Lacks(Fields{"id"}) || !got.Lacks(Fields{"body"}) {
		t.Errorf("got %+v", got)
	}
}
