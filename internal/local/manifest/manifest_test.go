package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
)

// private stands for a password, which no error may quote.
const private = "hunter2"

const (
	secretHead = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
	secret     = secretHead + "stringData:\n  url: " + private + "\n"
	mapHead    = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: mail}\n"
	body       = "<p>Zoë</p>\n<p>🌅</p>\n"
	configMap  = mapHead + "data:\n  body.html: |\n    <p>Zoë</p>\n    <p>🌅</p>\n"
)

var (
	templated = strings.Replace(minimal, "subject:", "template: {configMapRef: {name: mail}}, subject:", 1)
	clean     = join(secret, configMap, templated)
)

func join(documents ...string) string { return strings.Join(documents, "---\n") }

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func asJSON(separator string) string {
	var values []string
	for _, document := range []string{secret, configMap, templated} {
		value, _ := yaml.YAMLToJSON([]byte(document))
		values = append(values, string(value))
	}
	return strings.Join(values, separator)
}

// wantError returns the error's text.
func wantError(t *testing.T, name string, err error, want string) string {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), private) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
	return fmt.Sprint(err)
}

func wantClean(t *testing.T, name string, got *Bundle, err error) {
	t.Helper()
	if err != nil {
		t.Errorf("%s: %v", name, err)
		return
	}
	want, _ := Parse("clean", []byte(clean))
	url, err := got.Secrets.Value(got.Config.Spec.Audience.URLSecretRef)
	if url != private || got.Config.Hash() != want.Config.Hash() ||
		got.Config.Templates["body.html"] != body || got.Config.Spec.Message.Subject != "Zoë's 🌅" {
		t.Errorf("%s: got %+v and the URL %q, %v", name, got.Config, url, err)
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

var savedForms = map[string]string{
	"clean":                clean,
	"CRLF":                 crlf(clean),
	"byte-order mark":      "\ufeff" + crlf(clean),
	"joined with cat":      join("\ufeff"+secret, "\ufeff"+configMap, "\ufeff"+templated),
	"PowerShell":           utf16(unicode.LittleEndian, crlf(clean)),
	"UTF-16, big end":      utf16(unicode.BigEndian, clean),
	"comments and empties": "# Mail\n--- # first\n" + join("", "# nothing\n", clean+"...\n", "null\n", ""),
	"campaign first":       join(templated, configMap, secret),
	"data": join(secretHead+"type: Opaque\ndata: {url: "+encode(private+"\n")+"}\n", configMap,
		templated),
	"stringData wins": join(secret+"data: {url: "+encode("old")+"}\n", configMap, templated),
	"binaryData": join(secret,
		mapHead+"binaryData: {logo.png: iVBORw0KGgo=, body.html: "+encode(utf16(unicode.LittleEndian, body))+"}\n",
		templated),
	"JSON values":    asJSON("\n"),
	"JSON documents": asJSON("\n---\n"),
	"JSON escapes":   strings.NewReplacer("🌅", `\ud83c\udf05`, "/", `\/`, `":`, "\":\r\n\t").Replace(asJSON("")),
	"List in JSON":   `{"apiVersion":"v1","kind":"List","items":[` + asJSON(",") + `]}`,
	"List in YAML":   "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- " + asJSON("\n- "),
	"other kinds": join("apiVersion: apps/v1\nkind: Deployment\nspec: {replcas: .5}\n",
		"apiVersion: vault.example/v1\nkind: Secret\nmetadata: {name: db}\n", clean),
	"from kubectl get": strings.Replace(clean, "{name: daily}",
		"{name: daily, namespace: default, uid: a, generation: 3, creationTimestamp: 2027-01-12T08:00:00Z}",
		1) + "status: {fromALaterRelease: 1}\n",
	"empty fields":      clean + "  shards:\n  workers:\n",
	"YAML 1.1 booleans": clean + "  suspend: no\n",
	"anchors and merges": strings.NewReplacer("urlSecretRef:", "urlSecretRef: &db", "{name: sendgrid, key: apiKey}",
		"{name: sendgrid, <<: *db, key: apiKey}").Replace(clean),
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range savedForms {
		got, err := Parse(name, []byte(text))
		wantClean(t, name, got, err)
	}
}

func aliasBomb(first string) string {
	text := "a0: &a0 " + first + "\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%[3]d, *a%[3]d]\n", i, i, i-1)
	}
	return text
}

var mistakes = map[string]struct{ text, want string }{
	"misspelt in the campaign": {
		clean + "  shard: 4\n", `app.yaml, document 3: DigestCampaign "daily": unknown field "spec.shard"`,
	},
	"misspelt in a Secret": {
		secretHead + "stringdata: {url: " + private + "}",
		`app.yaml, document 1: Secret "db": unknown field "stringdata"`,
	},
	"misspelt in a ConfigMap": {
		join(secret, mapHead+"stringData: {a: b}"), `document 2: ConfigMap "mail": unknown field "stringData"`,
	},
	"misspelt in a List": {"apiVersion: v1\nkind: List\nitem: []", `unknown field "item"`},
	"misspelt within a List": {
		`{"apiVersion":"v1","kind":"List","items":[` + strings.Replace(asJSON(","), "query", "sql", 1) + `]}`,
		`document 1: items[2]: DigestCampaign "daily": unknown field "spec.audience.sql"`,
	},
	"a List in a List": {
		"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: List, items: []}]}", "List within a List",
	},
	"misspelt kind": {
		strings.Replace(clean, "kind: DigestCampaign", "kind: Digest", 1), "kind: DigestCampaign",
	},
	"wrong version": {
		strings.Replace(clean, "v1alpha1", "v1", 1), "write apiVersion: daybreak.email/v1alpha1",
	},
	"kind in lower case": {
		strings.Replace(clean, "kind: Secret", "kind: secret", 1), "kind: Secret or ConfigMap",
	},
	"not an object": {private, "apiVersion or kind is missing"},
	"duplicate field": {
		clean + "  schedule: {targetHour: 9}\n", `document 3: line 29: duplicate field "spec.schedule"`,
	},
	"duplicate in a Secret": {secret + "  url: " + private, `line 6: duplicate field "stringData.url"`},
	"duplicate in JSON":     {`{"spec":{"shards":1,"shards":2}}`, `duplicate field "spec.shards"`},
	"two campaigns": {
		join(clean, minimal),
		`document 4: DigestCampaign "daily": there is already the campaign "daily" (app.yaml, document 3)`,
	},
	"one Secret twice":         {join(clean, secret), "also in app.yaml, document 1"},
	"no campaign":              {secret, "no DigestCampaign in app.yaml"},
	"empty file":               {"", "no DigestCampaign in app.yaml"},
	"a Secret with no name":    {"apiVersion: v1\nkind: Secret", "metadata.name is required"},
	"a name that is not valid": {strings.Replace(secret, "db", "db.", 1), `Secret "db.": metadata.name`},
	"a value within its key":   {secretHead + "stringData: {url:" + private + "}", "with a space after the colon"},
	"tabs":                     {secretHead + "stringData:\n\turl: " + private, "not tabs"},
	"text under data":          {secretHead + "data: {url: '" + private + "!'}", "data.url is not base64"},
	"a number for text":        {secretHead + "stringData: {pin: 1234}", "stringData.pin must be text"},
	"no space after the colon": {secretHead + "stringData:\n  url:" + private, "stringData must hold keys and values"},
	"starts like an alias":     {secret + "  pass: *" + private, "starts with *"},
	"starts like a tag":        {secret + "  pass: !" + private, "stringData.pass: put it in quotes"},
	"a tag that does not fit":  {secret + "  pass: !!int " + private, "stringData.pass: put it in quotes"},
	"starts like a template":   {secret + "  pass: {{ " + private + " }}", "starts with {{"},
	"a colon in a value":       {secret + "  pass: " + private + ": x", "not valid YAML: line 6"},
	"a key in both":            {configMap + "binaryData: {body.html: ''}", "both data and binaryData"},
	"Latin-1":                  {strings.ReplaceAll(clean, "ë", "\xeb"), "app.yaml is not Unicode text"},
	"a template in Latin-1": {
		join(mapHead+"binaryData: {body.html: "+encode("Zo\xeb")+"}\n", templated),
		`body.html in ConfigMap "mail" is not Unicode`,
	},
	"too large":          {clean + strings.Repeat("#", maxFile), "larger than 4 MiB"},
	"many aliases":       {aliasBomb("x"), "expands to more than"},
	"large aliases":      {aliasBomb(strings.Repeat("x", 1<<20)), "expands to more than"},
	"an alias of itself": {"a: &a [*a]", "nested more than"},
	"deep":               {"a: " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000), "nested more than"},
}

func TestMistakes(t *testing.T) {
	for name, c := range mistakes {
		_, err := Parse("app.yaml", []byte(c.text))
		wantError(t, name, err, c.want)
	}
}

func TestReferencesStayInTheNamespace(t *testing.T) {
	elsewhere := strings.NewReplacer("metadata: {", "metadata: {namespace: other, ").Replace
	wantFault := func(err error, reason, text string) {
		t.Helper()
		if fault, ok := errors.AsType[*errs.Stalling](err); !ok || fault.Reason != reason ||
			!strings.Contains(fault.Message, text) {
			t.Errorf("got %v, want the Fault %s with %q", err, reason, text)
		}
	}
	_, err := Parse("test", []byte(templated))
	wantFault(err, "TemplateMissing", `"mail" was not found`)
	_, err = Parse("test", []byte(join(configMap, elsewhere(templated))))
	wantFault(err, "TemplateMissing", "metadata.namespace")

	bundle, err := Parse("test", []byte(join(elsewhere(secret), minimal)))
	if err != nil {
		t.Fatal(err)
	}
	_, err = bundle.Secrets("db")
	wantFault(err, "SecretMissing", "metadata.namespace")
	_, err = bundle.Secrets("sendgrid")
	wantFault(err, "SecretMissing", `"sendgrid" was not found`)
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"secret.yml": secret, "mail.YAML": configMap, "campaign.txt": templated, ".#mail.yaml": "{",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file := filepath.Join(dir, "campaign.txt")
	got, err := Load(dir, file)
	wantClean(t, "a directory and a file", got, err)

	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	if os.Stdin, err = os.Open(file); err != nil {
		t.Fatal(err)
	}
	defer os.Stdin.Close()
	got, err = Load("-", dir)
	wantClean(t, "standard input", got, err)

	_, err = Load(dir, filepath.Join(dir, "absent.yaml"))
	wantError(t, "a missing file", err, "absent.yaml")
}

func TestSampleManifestLoads(t *testing.T) {
	got, err := Parse("sample", sample.Setup{
		Namespace: "mail", DatabaseURL: "sqlite:app.db", RecommenderURL: "http://127.0.0.1",
		SendGridEndpoint: "http://127.0.0.1",
		Secrets:          map[string]map[string]string{"extra": {"pin": "no"}},
		Edit:             func(spec *v1alpha1.DigestCampaignSpec) { spec.Shards = 3 },
	}.Manifest())
	if err != nil {
		t.Fatal(err)
	}
	spec := got.Config.Spec
	for ref, want := range map[v1alpha1.SecretKeyRef]string{
		spec.Audience.URLSecretRef: "sqlite:app.db", spec.Delivery.SendGrid.APIKeySecretRef: sample.APIKey, {
			Name: "extra", Key: "pin",
		}: "no",
	} {
		if value, err := got.Secrets.Value(ref); value != want {
			t.Errorf("%v is %q, %v", ref, value, err)
		}
	}
	if got.Config.Namespace != "mail" || spec.Shards != 3 || got.Config.Templates["body.html"] != sample.Template {
		t.Errorf("got %+v", got.Config)
	}
}

// FuzzParse checks that whatever is accepted reaches workers unchanged.
func FuzzParse(f *testing.F) {
	for _, text := range savedForms {
		f.Add([]byte(text))
	}
	for _, c := range mistakes {
		if len(c.text) < 2000 && !strings.Contains(c.want, "expands") {
			f.Add([]byte(c.text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		bundle, err := Parse("fuzz", data)
		if err != nil {
			return
		}
		if decoded, err := campaign.Decode(bundle.Config.Encode()); err != nil ||
			decoded.Hash() != bundle.Config.Hash() {
			t.Fatalf("%s came back as %+v, %v", bundle.Config.Encode(), decoded, err)
		}
	})
}
