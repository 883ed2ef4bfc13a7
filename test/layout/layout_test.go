// Package layout tests what packages import through others. The linter's depguard sees only direct imports.
package layout

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestPackagesDoNotReachWhatTheyMustNot(t *testing.T) {
	const sqlDrivers = `github.com/jackc/pgx|github.com/go-sql-driver/|modernc.org/sqlite`
	for pkg, forbidden := range map[string]string{
		"internal/store/ledger":     sqlDrivers,
		"internal/scheduler/status": sqlDrivers,
		"internal/tools/dashboard":  `daybreak.email/daybreak/internal/demo`,
		// With plugin and cgo, the linker keeps every exported symbol of every package.
		"cmd/daybreak": `plugin$|sigs.k8s.io/kustomize/`,
	} {
		imports, err := exec.Command("go", "list", "-deps", "daybreak.email/daybreak/"+pkg).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, imports)
		}
		if found := regexp.MustCompile(`(?m)^(` + forbidden + `).*`).Find(imports); found != nil {
			t.Errorf("%s imports %s, perhaps through other packages", pkg, found)
		}
	}
}
