package mail

import (
	netmail "net/mail"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/model/errs"
)

var longest = strings.Repeat("a", 64) + "@" + strings.Repeat(strings.Repeat("b", 61)+".", 3) + "com"

var sendable = map[string]string{
	"ann@example.com":                    "ann@example.com",
	"\uFEFF ann@example.com\u00a0\r\n":   "ann@example.com",
	"Ann.O'Neil+news@Mail.EXAMPLE.co.uk": "Ann.O'Neil+news@mail.example.co.uk",
	"{a}=b/c?@163.example":               "{a}=b/c?@163.example",
	"ann@ai":                             "ann@ai",
	"ann@ab--cd.example":                 "ann@ab--cd.example",
	"ann@AB--cd.example":                 "ann@ab--cd.example",
	"ann@Bücher.example":                 "ann@xn--bcher-kva.example",
	"ann@straße.example":                 "ann@xn--strae-oqa.example",
	"用户@例子。测试":                           "用户@xn--fsqu00a.xn--0zwm56d",
	"संपर्क@example.com":                 "संपर्क@example.com",
	longest:                              longest,
}

var unsendable = []string{
	"", " ", "ann", "@example.com", "ann@", "ann@example", "ann@example.", "ann@example.com.", "ann@.com",
	"ann@example..com",
	".ann@example.com", "ann.@example.com", "a..nn@example.com", "a nn@example.com", `"a nn"@example.com`,
	"ann@exam ple.com",
	"ann@-example.com", "ann@example-.com", "ann@exa_mple.com", "ann@127.0.0.1", "ann@[127.0.0.1]",
	"ann(work)@example.com",
	"Ann <ann@example.com>", "<ann@example.com>", "ann@example.com, bob@example.com", "ann@example.com;",
	"mailto:ann@example.com",
	"ann@example.com\r\nBcc: eve", "ann@example.com> NOTIFY=NEVER", "ann\x00@example.com", "a\u2028nn@example.com",
	"a\u202enn@example.com", "a\xffnn@example.com", "ann@ex\xffample.com", "ann@example.com＞",
	"a" + strings.Repeat("n", 64) + "@example.com", "ann@" + strings.Repeat("x", 64) + ".com", longest + "m",
	"ann@" + strings.Repeat("é.", 1<<16),
}

func TestParseAddress(t *testing.T) {
	for stored, want := range sendable {
		if got, err := ParseAddress(stored); got != want || err != nil {
			t.Errorf("ParseAddress(%q) = %q, %v; want %q", stored, got, err, want)
		}
	}
	for _, stored := range unsendable {
		got, err := ParseAddress(stored)
		if errs.ReasonOf(err, "") != "invalidAddress" || strings.Contains(err.Error(), "ann") {
			t.Errorf("ParseAddress(%.80q) = %q, %v", stored, got, err)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	for stored := range sendable {
		f.Add(stored)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		address, err := ParseAddress(stored)
		if err != nil {
			return
		}
		list, err := netmail.ParseAddressList("<" + address + ">")
		if err != nil || len(list) != 1 || list[0].Address != address || strings.ContainsAny(address, " \t\r\n<>\",;") {
			t.Errorf("%q gives %q, which a header reads as %v, %v", stored, address, list, err)
		}
		if again, err := ParseAddress(address); again != address {
			t.Errorf("%q gives %q, then %q, %v", stored, address, again, err)
		}
	})
}

func BenchmarkParseAddress(b *testing.B) {
	for b.Loop() {
		_, _ = ParseAddress("ann.oneil1234@mail.example.com")
	}
}
