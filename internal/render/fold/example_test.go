package fold_test

import (
	"fmt"
	"strings"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/render/fold"
)

// The two readers of the package's comment.
func Example() {
	cfg := &campaign.Config{Templates: map[string]string{
		"body.html": `{{ range .Items }}<p>{{ .title }}{{ if .new }} <b>new</b>{{ end }}</p>{{ end }}`,
	}}
	cfg.Spec.Message.Subject = "Today"
	set, err := render.Compile(cfg)
	if err != nil {
		panic(err)
	}
	body := func(items ...string) *mail.Body {
		msg, err := set.Render(render.Input{Items: items, UnsubscribeURL: "https://example.com/leave"})
		if err != nil {
			panic(err)
		}
		return &msg.HTML
	}
	ann := body(`{"title":"A","new":true}`, `{"title":"B","new":true}`)
	bob := body(`{"title":"C","new":true}`, `{"title":"D"}`)
	show := func() {
		fmt.Println("one shape:", ann.Shape == bob.Shape, strings.Join(ann.Shape.Static, "[]"))
		fmt.Printf("Ann: %q\nBob: %q\n", ann.Values, bob.Values)
	}
	show()
	fold.Unfold([]*mail.Body{ann, bob})
	show()
	// Output:
	// one shape: true <p>[][]</p><p>[][]</p>
	// Ann: ["A" " <b>new</b>" "B" " <b>new</b>"]
	// Bob: ["C" " <b>new</b>" "D" ""]
	// one shape: true <p>[] <b>new</b></p><p>[][]</p>
	// Ann: ["A" "B" " <b>new</b>"]
	// Bob: ["C" "D" ""]
}
