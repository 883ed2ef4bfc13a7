package schedule

import "testing"

func TestShare(t *testing.T) {
	for _, c := range []struct{ left, readers, others, want int64 }{
		{500, 500, 500, 250}, {500, 100, 900, 50}, {500, 300, 100, 300}, {7, 900, 0, 7}, {-3, 10, 0, 0}, {-3, 0, 0, 0},
		{1 << 40, 1 << 41, 1 << 41, 1 << 39},
	} {
		if got := Share(c.left, c.readers, c.others); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestTheNextRation(t *testing.T) {
	first := Ration{Number: 1, Share: 200, Mails: 200, Depth: 200, Readers: 200}
	for name, c := range map[string]struct {
		after                    Ration
		share, digests, eligible int64
		mails, readers           int64
	}{
		"the first":            {Ration{}, 200, 0, 9000, 200, 200},
		"no share":             {Ration{}, 0, 0, 9000, 0, 0},
		"nearly full":          {first, 200, 198, 9000, 0, 0},
		"half had nothing":     {first, 200, 100, 9000, 100, 200},
		"all had nothing":      {first, 200, 0, 9000, 200, 1600},
		"few are left":         {first, 200, 100, 250, 100, 50},
		"nobody is left":       {first, 200, 100, 200, 0, 0},
		"the limit was raised": {first, 5000, 200, 9000, 4800, 4800},
		"too many rounds":      {Ration{Number: maxRounds, Depth: 900}, 200, 100, 9000, 0, 0},
	} {
		got := c.after.Next(c.share, c.digests, c.eligible)
		if got.Mails != c.mails || got.Readers != c.readers || got.Depth != c.after.Depth+c.readers {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
