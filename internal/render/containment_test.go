package render_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"daybreak.email/daybreak/internal/render"
)

var (
	hostileParts = []string{
		"a", " ", "\n", "\t", "-", "--", "!", ">", "<", `"`, "'", "`", "=", "/", `\`, ")", ";", "}", "&#", "-->",
		"--!>", "<!--",
		"<![endif]-->", "</style>", "</title>", "</td>", "</div>", "</table>", "<td>", "<li>", "<table>", "<svg>",
		"<math>",
		"<textarea>", "<plaintext>", "<b ", `<a href="`, "<img src=", " onclick=f() ", "java", "script:",
		"javascript:f()",
		"https://example.org/", "[a](", "](", "*", "<script>f()</script>",
	}
	hostilePlaces = []string{
		"@", "@>", "@->", "<@>", "</@>", `<a href="@">`, `<a href="@@">`, `<a href=x@>`, `<p title="@">`,
		`<p title='@'>`, `<p title=@>`,
		`<p style="color:@;background:url(@)">`, `<style>p { color: @ }</style>`, "<title>@</title>",
		"<title></tit@></title>",
		`<img srcset="@ 2x">`, `<v:fill src="@" />`,
	}
	hostileFunctions = []string{
		"", "stripHTML", "sanitizeHTML", "markdown", "prose", "decodeEntities", "absoluteURL", `withQuery "a" .b`,
		"nameOf",
	}
	// asOutlook opens the conditional comments, as Outlook does.
	asOutlook      = strings.NewReplacer("<!--[if mso]>", "", "<![endif]-->", "")
	harmlessMarkup = regexp.MustCompile(`^(a( href)?|img( src)?( ` +
		`style)?|b|p|div|em|strong|code|hr|br|ul|li|blockquote|h[12]|pre style|table|tbody|tr|td)$`)
)

// outline lists a page's comments, and its elements with the names of their attributes and their depth.
// What is within a <section> is put aside.
func outline(t *rapid.T, page string) (design, content []string) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			continue
		}
		line := "comment"
		if n.Type == html.ElementNode {
			line = n.Data
		}
		for _, a := range n.Attr {
			line += " " + a.Key
			if value := strings.Join(strings.Fields(a.Val), ""); a.Key != "title" && strings.HasPrefix(value,
				"javascript:") {
				t.Fatalf("a link runs code in %q", page)
			}
		}
		ancestors := slices.Collect(n.Ancestors())
		if slices.ContainsFunc(ancestors, func(a *html.Node) bool { return a.Data == "section" }) {
			content = append(content, line)
		} else {
			design = append(design, strings.Repeat(" ", len(ancestors))+line)
		}
	}
	return design, content
}

// Whatever a value holds, a browser and Outlook each see the elements that they would see for a plain word.
func TestNoValueLeavesItsContext(t *testing.T) {
	hostile := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(hostileParts), 1, 6), func(parts []string) string {
		return strings.Join(parts, "")
	})
	rapid.Check(t, func(t *rapid.T) {
		function := rapid.SampledFrom(hostileFunctions).Draw(t, "function")
		place := rapid.SampledFrom(hostilePlaces).Draw(t, "place")
		if makesMarkup := function == "sanitizeHTML" || function == "markdown"; makesMarkup &&
			!regexp.MustCompile(`^<[a-z]`).MatchString(place) {
			place = "<section>" + place + "</section>"
		}
		place = strings.Replace(place, "@", "{{ "+function+" .a }}", 1)
		place = strings.Replace(place, "@", "{{ "+function+" .b }}", 1)
		cfg := config(files{"body.html": "{{ range .Items }}<ul><li><table><tr><td><div>" + place +
			"</div></td><td><!--[if mso]>" + place +
			"<![endif]--><hr></td></tr></table></li></ul>{{ end }}"})
		cfg.Spec.Message.BaseURL = rapid.SampledFrom([]string{"", "https://example.com/"}).Draw(t, "base")
		set, err := render.Compile(cfg)
		if err != nil {
			t.Fatal(err)
		}
		page := func(a, b string) string {
			msg, err := set.Render(input(strings.TrimSuffix(itemWith("a", a), "}") + "," + itemWith("b", b)[1:]))
			if err != nil {
				t.Fatal(err)
			}
			return msg.HTML.String()
		}
		plain := page("word", "word")
		for range 10 {
			got := page(hostile.Draw(t, "a"), hostile.Draw(t, "b"))
			for _, read := range []func(string) string{strings.Clone, asOutlook.Replace} {
				want, _ := outline(t, read(plain))
				design, content := outline(t, read(got))
				if !slices.Equal(design, want) {
					t.Fatalf("%q has the outline\n%q, want\n%q", got, design, want)
				}
				if at := slices.IndexFunc(content, func(line string) bool {
					return !harmlessMarkup.MatchString(line)
				}); at >= 0 {
					t.Fatalf("%q has <%s> from a value", got, content[at])
				}
			}
		}
	})
}
