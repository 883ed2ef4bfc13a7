package inspect

import (
	"regexp"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/mail"
)

func proofread(body string, kept int, items ...string) string {
	p := newProofreader(&campaign.Config{})
	p.read(&mail.Message{
		HTML:    mail.Body{Shape: &mail.Shape{Static: []string{body + `<a href="https://example.com/?u=1&amp;v=2">Leave</a>`}}},
		Headers: []mail.Header{{Name: "List-Unsubscribe", Value: "<https://example.com/?u=1&v=2>"}},
		Items:   kept,
	}, items)
	var messages []string
	for _, f := range p.report() {
		messages = append(messages, f.Message)
	}
	return strings.Join(messages, "\n")
}

func TestTheProofreaderNoticesFaults(t *testing.T) {
	for body, want := range map[string]string{
		`&lt;p&gt;Proof the dough &lt;em&gt;twice&lt;/em&gt;&lt;/p&gt;`: "stripHTML.*sanitizeHTML",
		`&lt;p&gt;Proof the dough…`:                                     "<p>",
		`One&lt;br /&gt;two`:                                            "<br>",
		`See &lt;img src=&#34;a.png&#34;&gt;`:                           "<img>",
		`Salt &amp;amp; smoke`:                                          "&amp;.*stripHTML",
		`A cook&amp;#8217;s notes`:                                      "&#8217;",
		`Proof it **twice**.`:                                           "through markdown",
		`Read [this](https://example.com/a)`:                            "through markdown",
		`<a href="">x</a>`:                                              "link with an empty URL",
		`<img src=' '>`:                                                 "picture with an empty URL",
		`<a href="#ZgotmplZ">x</a>`:                                     "#ZgotmplZ",
		`<img src=//cdn.example.com/a.png>`:                             "picture .*message.baseURL",
		`<a href="https:///secret">x</a>`:                               "no host",
		`<a href="/secret">x</a>`:                                       "message.baseURL",
		`<a href="https://example.com/?p=secret?utm_source=d">x</a>`:    "withQuery KEY VALUE url",
		`<a href="https://example.com/a#reply-3?utm_source=d">x</a>`:    "withQuery",
		`<a href="https://example.com/a&amp;utm_source=d">x</a>`:        "withQuery",
		`<!--[if mso]><v:roundrect href="">x</v:roundrect><![endif]-->`: "empty URL",
		`<!--[if gte mso 9]><v:fill src="a.png" /><![endif]-->`:         "picture .*message.baseURL",
	} {
		got := proofread(body, 0)
		if !regexp.MustCompile(want).MatchString(got) || strings.Contains(got, "\n") || strings.Contains(got, "secret") {
			t.Errorf("%s: got %q, want only %q", body, got, want)
		}
	}
	if got := proofread("", 1, "{}", "{}", "{}"); !strings.Contains(got, "2 of 3 items") {
		t.Errorf("dropped items: got %q", got)
	}
}

func TestTheProofreaderRaisesNoFalseAlarm(t *testing.T) {
	const given = "https://example.com/login?next=/a?b=1"
	for _, body := range []string{
		`Why &lt;div&gt; is bad`, `&lt;div&gt; is bad`, `Use &lt;br&gt; less`, `Vec&lt;T&gt; and a &lt; b &gt; c`,
		`Salt &amp; smoke; AT&amp;T; R&amp;D`, `2**8 and 2**9, **kwargs, #1, a[0](b)`,
		`<pre><code>&lt;p&gt;x&lt;/p&gt; &amp;amp; **b**</code></pre>`, `<style>a::after { content: "</p>" }</style>`,
		`<a name="top"></a><a href="#top">x</a><a href="tel:+15550100">x</a><img src="cid:logo">`,
		`<a href="{{{ pm:unsubscribe }}}">x</a><a href="%unsubscribe_url%">x</a>`,
		`<a href="https://example.com/#/post?id=1">x</a><a href="https://example.com/a?b=1&amp;c=2#d">x</a>`,
		`<a href="https://example.com/go?to=https://example.org/?a=1">x</a><a href="` + given + `">x</a>`,
		`<!--[if mso]><xml><o:PixelsPerInch>96</o:PixelsPerInch></xml><![endif]--><!-- <a href=""> -->`,
	} {
		if got := proofread(body, 1, `{"url":"`+given+`"}`); got != "" {
			t.Errorf("%s: got %q", body, got)
		}
	}
}

func TestOnlyWaysToLeaveLookLikeThem(t *testing.T) {
	for path, want := range map[string]bool{
		"/unsubscribe?t=1": true, "/email_opt-out/ab12": true, "/u?do=unsub&t=1": true, "/unsubscribeUser/ab12": true,
		"/one-click-unsubscribe?t=1": true, "/unsubscribe/ab-cd-ef": true,
		"/p/adopt-outdoor-cats": false, "/p/unsubstantiated": false, "/t/how-to-opt-out-of-ads/17?utm_source=d": false,
	} {
		if got := unsubscribes("https://example.com" + path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
