package manifest

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/test/rig/testenv"
)

// tree is files by path. The directory under test is d.
type tree map[string]string

const (
	kustomizationFile = "d/kustomization.yaml"
	noHash            = "generatorOptions: {disableNameSuffixHash: true}\n"
	generated         = "resources: [campaign.yaml]\nconfigMapGenerator: [{name: design, files: [body.html]}]\n"
	usual             = generated + noHash
	dbSecret          = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {url: " + private + "}}\n"
	inlineDesign      = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: design}\n" +
		"data:\n  body.html: |\n    <p>Inline</p>\n"
)

var designed = strings.Replace(minimal, "message: {", "message: {template: {configMapRef: {name: design}}, ", 1)

// write saves the files over those of a working directory, and goes to its parent.
func (files tree) write(t *testing.T) {
	t.Chdir(t.TempDir())
	all := tree{kustomizationFile: usual, "d/campaign.yaml": designed, "d/body.html": "<p>Zoë</p>\n"}
	maps.Copy(all, files)
	for path, text := range all {
		if text == "" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func mustLoad(t *testing.T, paths ...string) *Bundle {
	t.Helper()
	bundle, err := Load(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

// overlay moves the campaign to a base, and gives d a kustomization of its own.
func overlay(base, own string) tree {
	return tree{
		"d/campaign.yaml": "", "base/campaign.yaml": designed, "base/body.html": "<p>Base</p>", "base/body.txt": "Base",
		"base/Kustomization": strings.Replace(base, "body.html", "body.html, body.txt", 1),
		kustomizationFile:    "resources: [../base]\n" + own,
	}
}

func TestAKustomizationMeansWhatItDoesToKubectl(t *testing.T) {
	kubectl := testenv.Program(t, "kubectl")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<p>Zoë</p>\r\n")
	over := func(behavior string) string {
		return "configMapGenerator: [{name: design, behavior: " + behavior + ", files: [body.html]}]\n"
	}
	for name, files := range map[string]tree{
		"the usual": {},
		"Windows": {
			kustomizationFile: "\ufeff" + strings.ReplaceAll(usual, "\n", "\r\n"),
			"d/body.html":     "\ufeff<p>\r\n</p>\r\n",
		},
		"UTF-16": {"d/body.html": wide},
		"capitals": {
			kustomizationFile: strings.NewReplacer("body.html", "Body.HTML", "configMapG", "configmapg").Replace(usual),
			"d/body.html":     "", "d/Body.HTML": "<p>Hi</p>",
		},
		"metadata": {kustomizationFile: usual + `namespace: mail
commonLabels: {a: b}
labels: [{pairs: {a: lost, c: d}, includeSelectors: true}]
commonAnnotations: {daybreak.email/release-brake: now}
images: [{name: daybreak, newTag: v2}]
patches: []
`},
		"every source": {
			"d/body.html": "", "d/dist/out.html": "<p>Built</p>", "d/parts/partial.foot.html": "Bye",
			"d/key":  "SG.key\n",
			"d/.env": "\ufeff# comment\r\n\r\n  url=\"a=b\" \r\nempty\nlast=#1",
			kustomizationFile: noHash + `bases: [campaign.yaml]
configMapGenerator:
- {name: design, files: [body.html=dist/out.html, parts/partial.foot.html], literals: ['subject.fr.txt="Oui = si"']}
secretGenerator:
- {name: db, envs: [.env], type: Opaque}
- {name: sendgrid, files: [apiKey=key], literals: ["odd='x"], options: {labels: {a: b}}}
`},
		"merge":                    overlay(usual, "namespace: prod\n"+over("merge")),
		"merge into a moved base":  overlay(usual+"namespace: base\n", over("merge")),
		"replace, ending the hash": overlay(generated, noHash+over("replace")),
	} {
		t.Run(name, func(t *testing.T) {
			files.write(t)
			built, err := exec.Command(kubectl, "kustomize", "d").CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, built)
			}
			want, err := Parse("kubectl's", built)
			if err != nil {
				t.Fatal(err)
			}
			got := mustLoad(t, "d")
			if !reflect.DeepEqual(got.Campaign, want.Campaign) ||
				got.Config.Hash() != want.Config.Hash() || got.Notes != nil {
				t.Errorf("got %+v, %q and the notes %q, want\n%s", got.Campaign, got.Config.Templates, got.Notes, built)
			}
			for _, secret := range []string{"db", "sendgrid"} {
				ours, _ := got.Secrets(secret)
				if theirs, _ := want.Secrets(secret); !maps.Equal(ours, theirs) {
					t.Errorf("Secret %s is %q, want %q", secret, ours, theirs)
				}
			}
		})
	}
}

func TestMistakesInAKustomizedDirectory(t *testing.T) {
	with := func(more string) tree { return tree{kustomizationFile: usual + more} }
	edited := func(from, to string) tree {
		return tree{kustomizationFile: strings.Replace(usual, from, to, 1), "outside.html": "<p>"}
	}
	for want, files := range map[string]tree{
		"does not apply namePrefix or patches": with("patches: [{path: p.yaml}]\nnamePrefix: a-"),
		"`kubectl kustomize d` into `-f -`":    overlay(usual+"components: [../c]", ""),
		"does not apply labels.fields":         with("labels: [{pairs: {a: b}, fields: [{path: spec/x}]}]"),
		`unknown field "namspace"`:             with("namspace: mail"),
		"metadata.namespace":                   with("namespace: Mail"),
		"only the first document":              with("---\nnamespace: mail"),
		"literals[0] must be KEY=VALUE":        with("secretGenerator: [{name: db, literals: [" + private + "]}]"),
		"wrong kind of value": with("secretGenerator: [{name: db, literals: [url: " + private +
			"]}]"),
		"disableNameSuffixHash: true":            {kustomizationFile: generated},
		"d/body.fr.html would not be used":       {"d/body.fr.html": "<p>"},
		"d/Partial.top.HTML would not be used":   {"d/Partial.top.HTML": "<p>"},
		"d/body.html is not there":               {"d/body.html": ""},
		"d/body.html is not Unicode":             {"d/body.html": "Zo\xeb"},
		"body.html is not Unicode text: save it": {"d/body.html": "<\x00p\x00>\x00"},
		"larger than the 1 MiB":                  {"d/body.html": strings.Repeat("x", 1<<20+1)},
		"rename it kustomization.yaml":           {kustomizationFile: "", "d/Kustomization.YAML": usual},
		"are both kustomizations":                {"d/kustomization.yml": usual},
		"outside.html is outside d":              edited("body.html", "body.html=../outside.html"),
		`"body.html" is given twice`:             edited("body.html", "body.html, body.html"),
		"differ only in capitals":                edited("body.html", "body.html, BODY.html=body.html"),
		"includes itself":                        edited("campaign.yaml", "."),
		"fetches nothing":                        edited("campaign.yaml", "'https://"+private+"@127.0.0.1/base'"),
		"d/campaign.yaml is not read":            edited("campaign.yaml", ""),
		"behavior: merge needs one":              edited("name: design", "name: design, behavior: merge"),
	} {
		files.write(t)
		_, err := Load("d")
		wantError(t, want, err, want)
	}
}

func TestCompleteManifestsAreReadWithoutTheirKustomization(t *testing.T) {
	const head = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n" +
		"resources: [campaign.yaml, design.yaml]\n"
	for more, note := range map[string]string{
		"":                "",
		"namespace: mail": `sets the namespace "mail"`,
		"namePrefix: a-":  "does not apply namePrefix",
		"configMapGenerator: [{name: design, behavior: merge, literals: [body.txt=Hi]}]": "changes the campaign",
	} {
		tree{
			kustomizationFile: head + more, "d/body.html": "", "d/design.yaml": inlineDesign, "d/db.yaml": dbSecret,
		}.write(t)
		got, want := mustLoad(t, "d"), mustLoad(t, "d/campaign.yaml", "d/design.yaml")
		if db, _ := got.Secrets("db"); got.Config.Hash() != want.Config.Hash() || db["url"] != private {
			t.Errorf("with %q: got %+v", more, got.Config)
		}
		if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, note) || (notes == "") != (note == "") {
			t.Errorf("with %q: got the notes %q, want %q", more, notes, note)
		}
	}

	tree{
		kustomizationFile: head + noHash + "secretGenerator: [{name: db, literals: [url=made]}]",
		"d/body.html":     "", "d/design.yaml": inlineDesign,
	}.write(t)
	if db, err := mustLoad(t, "d").Secrets("db"); db["url"] != "made" {
		t.Errorf("the generated Secret is %q, %v", db, err)
	}
}

func TestSecretsKeptOutOfTheKustomization(t *testing.T) {
	tree{kustomizationFile: usual + "namespace: mail", "d/db.yaml": dbSecret}.write(t)
	if notes := mustLoad(t, "d").Notes; len(notes) != 1 || !strings.Contains(notes[0], "d/db.yaml is not read") {
		t.Errorf("got the notes %q", notes)
	}
	got := mustLoad(t, "d/campaign.yaml", kustomizationFile, "d/db.yaml")
	if db, err := got.Secrets("db"); db["url"] != private || got.Notes != nil {
		t.Errorf("got %q, %v and the notes %q", db, err, got.Notes)
	}
}

func TestSourcesSayWhereTemplatesWereWritten(t *testing.T) {
	tree{"d/design.yaml": "# A comment\n---\n" + inlineDesign}.write(t)
	inline := []string{"d/campaign.yaml", "d/design.yaml"}
	for _, c := range []struct {
		paths []string
		name  string
		want  campaign.Source
	}{
		{inline, "body.html", campaign.Source{File: "d/design.yaml", Line: 8, Verbatim: true, Text: "<p>Inline</p>\n"}},
		{inline, "message.subject", campaign.Source{File: "d/campaign.yaml", Line: 12, Text: "Zoë's 🌅"}},
		{[]string{kustomizationFile}, "body.html",
			campaign.Source{File: "d/body.html", Line: 1, Verbatim: true, Text: "<p>Zoë</p>\n"}},
	} {
		if got := mustLoad(t, c.paths...).Config.Sources[c.name]; got != c.want {
			t.Errorf("%s in %s: got %+v, want %+v", c.name, c.paths, got, c.want)
		}
	}
}

func TestInputsReachBasesAndFilesThatAreNotListedYet(t *testing.T) {
	files := overlay(usual+"secretGenerator: [{name: db, envs: [keys/db.env]}]", "")
	files["base/body.fr.html"] = "<p>"
	files.write(t)
	got := Inputs("d")
	for _, want := range []string{
		kustomizationFile, "base/Kustomization", "base/body.html", "base/body.fr.html", "base/keys/db.env",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not among %q", want, got)
		}
	}
}

func TestReadTemplatesTakesAnyCapitals(t *testing.T) {
	for path, key := range map[string]string{
		"t/body.HTML": "body.html", "t/Draft.Html": "body.html",
		"t/PARTIAL.Top.TXT": "partial.Top.txt", "t/draft.HTM": "body.html",
	} {
		tree{path: "Hi"}.write(t)
		if got, sources, err := ReadTemplates(path); len(got) != 1 || got[key] != "Hi" || sources[key].File != path {
			t.Errorf("%s: got %q from %+v, %v", path, got, sources, err)
		}
	}
}
