package replies

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
)

var (
	goldenIDs     = []string{"1", "2", "3", "4"}
	goldenReplies = []Reply{
		{Items: []string{`{"title":"night trains, night trains, night trains, night trains"}`, `7`}, Data: `{}`},
		{Items: []string{`7`, `8`}},
		{},
		{Err: errs.NewRefusal(outcome.ReasonInvalidItem, "why")},
	}
)

const (
	goldenPlain = "\x011\x00\x02{}\x02" + "\x00\x42" +
		`{"title":"night trains, night trains, night trains, night trains"}` + "\x00\x017" +
		"\x012\x00\x00\x02" + "\x02" + "\x00\x018" +
		"\x013\x00\x00\x00" +
		"\x014\x0binvalidItem\x03why\x00"
	// goldenPart is what version 1 stored. Every later release must read it.
	goldenPart = "016f80013100027b7d0200427b227469746c65223a226e69" +
		"67687420747261696e732c209e0e0094227d0001370132000002" +
		"02000138013300000001340b696e76616c69644974656d0377687900"
)

func unpackAll(t *testing.T, parts ...[]byte) map[string]Reply {
	t.Helper()
	replies := map[string]Reply{}
	for _, part := range parts {
		if err := Unpack(part, into(replies)); err != nil {
			t.Fatal(err)
		}
	}
	return replies
}

func TestStoredFormat(t *testing.T) {
	// The compressor may improve; what it is given, and what it once wrote, may not change.
	part := Pack(goldenIDs, goldenReplies)[0]
	if plain, err := s2.Decode(nil, part[1:]); part[0] != 1 || err != nil || string(plain) != goldenPlain {
		t.Errorf("Pack wrote version %d of %q, %v", part[0], plain, err)
	}
	stored, _ := hex.DecodeString(goldenPart)
	got := unpackAll(t, stored)
	for i, id := range goldenIDs {
		if !reflect.DeepEqual(got[id], goldenReplies[i]) || len(got) != len(goldenIDs) {
			t.Errorf("reader %s of %d: got %+v", id, len(got), got[id])
		}
	}
}

func noise(random *rand.ChaCha8, size int) string {
	b := make([]byte, size)
	_, _ = random.Read(b)
	return string(b)
}

func TestEachPartIsSmallAndWhole(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	ids := numbered(100)
	shared, replies := noise(random, 1000), make([]Reply, len(ids))
	for i := range replies {
		replies[i] = Reply{Items: []string{noise(random, i*2500), shared}, Data: noise(random, 10)}
	}
	replies[50].Data = noise(random, maxPart)
	parts, count := Pack(ids, replies), 0
	for _, part := range parts {
		if len(part) >= maxPart {
			t.Errorf("a part has %d bytes", len(part))
		}
		count += len(unpackAll(t, part))
	}
	if count != len(ids) || len(parts) > 17 {
		t.Errorf("%d parts hold %d readers", len(parts), count)
	}
	got := unpackAll(t, parts...)
	for i, id := range ids {
		if i == 50 && errs.ReasonOf(got[id].Err, "") != outcome.ReasonReplyTooLarge || i != 50 &&
			!reflect.DeepEqual(got[id], replies[i]) {
			t.Errorf("reader %s came back wrong: %v", id, got[id].Err)
		}
	}
}

func TestSharedItemIsStoredOnce(t *testing.T) {
	ids := numbered(100)
	item, replies := noise(rand.NewChaCha8([32]byte{}), 100_000), make([]Reply, len(ids))
	for i := range replies {
		replies[i].Items = []string{strings.Clone(item)}
	}
	if parts := Pack(ids, replies); len(parts) != 1 || len(parts[0]) > 102_000 {
		t.Errorf("got %d parts, the first of %d bytes", len(parts), len(parts[0]))
	}
}

func TestUnpackRefusesDamage(t *testing.T) {
	good := Pack(goldenIDs, goldenReplies)[0]
	for name, part := range map[string][]byte{
		"empty":            nil,
		"a later version":  append([]byte{2}, good[1:]...),
		"cut short":        good[:len(good)-1],
		"claims gigabytes": {packVersion, 0xff, 0xff, 0xff, 0xff, 0x07},
		"a reader cut off": compress(wholeVersion, []byte(goldenPlain[:20])),
		"an unknown item":  compress(wholeVersion, []byte("\x011\x00\x00\x01\x05")),
	} {
		if err := Unpack(part, func(string, Reply) {}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// FuzzUnpack tries its input as a part, and as what a part holds.
func FuzzUnpack(f *testing.F) {
	f.Add([]byte(goldenPlain))
	f.Add(Pack(goldenIDs, goldenReplies)[0])
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = Unpack(data, func(string, Reply) {})
		replies := map[string]Reply{}
		if Unpack(compress(wholeVersion, data), into(replies)) != nil {
			return
		}
		for id, reply := range replies {
			again := unpackAll(t, Pack([]string{id}, []Reply{reply})...)[id]
			if reply.Bounded().Err == nil && !reflect.DeepEqual(again, reply) {
				t.Fatalf("%+v came back as %+v", reply, again)
			}
		}
	})
}

func into(replies map[string]Reply) func(string, Reply) {
	return func(id string, reply Reply) { replies[id] = reply }
}

func numbered(count int) (ids []string) {
	for n := range count {
		ids = append(ids, strconv.Itoa(n+1))
	}
	return ids
}

func TestRepliesOfANewerReleaseStallAndAreNotDamage(t *testing.T) {
	err := Unpack([]byte{packVersion + 1}, nil)
	if stalling, ok := errors.AsType[*errs.Stalling](err); !ok || stalling.Reason != "RepliesTooNew" {
		t.Errorf("got %v", err)
	}
}
