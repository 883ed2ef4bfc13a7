package outcome

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryReasonHasAMeaningAndIsInTheDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	var docs strings.Builder
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		docs.Write(text)
	}
	file, err := parser.ParseFile(token.NewFileSet(), "reason.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := 0
	for node := range ast.Preorder(file) {
		constant, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		declared++
		reason := strings.Trim(constant.Values[0].(*ast.BasicLit).Value, `"`)
		if Reason(reason).Meaning() == "" {
			t.Errorf("%s has no meaning: add it to meaning.go", reason)
		}
		if !strings.Contains(docs.String(), "`"+reason+"`") {
			t.Errorf("no page under docs/ explains `%s`", reason)
		}
	}
	if declared != len(reasonMeanings) {
		t.Errorf("reason.go declares %d reasons, and meaning.go has %d", declared, len(reasonMeanings))
	}
}
