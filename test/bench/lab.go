package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig/testenv"
)

type engine int

const (
	postgres engine = iota
	mysql
	sqlite
)

// lab is what the cases share: the binary, a scratch directory and seeded databases.
type lab struct {
	options
	dir         string
	certificate certificate
	report      *report
	databases   map[contents]*testenv.Database
	monk        *listmonk
}

// contents says what a database holds, beside the catalogue.
type contents struct {
	engine
	sample.Audience
	recommendations bool
}

func newLab(ctx context.Context, o options, out io.Writer) (*lab, error) {
	dir, err := os.MkdirTemp("", "daybreak-bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{
		options: o, dir: dir, report: &report{out: out, results: map[string]result{}},
		databases: map[contents]*testenv.Database{},
	}
	if l.certificate, err = writeCertificate(dir); err != nil {
		l.close()
		return nil, err
	}
	if l.daybreak == "" {
		l.daybreak = filepath.Join(dir, "daybreak")
		build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", l.daybreak,
			"daybreak.email/daybreak/cmd/daybreak")
		if output, err := build.CombinedOutput(); err != nil {
			l.close()
			return nil, fmt.Errorf("building daybreak: %w: %s", err, output)
		}
	}
	fmt.Fprintf(out, "%s readers, %d cores, %s\n", count(o.readers), runtime.NumCPU(), runtime.Version())
	return l, nil
}

func (l *lab) close() {
	for _, db := range l.databases {
		db.Close()
	}
	if l.monk != nil {
		l.monk.db.Close()
	}
	_ = os.RemoveAll(l.dir) // At worst a temporary directory is left.
}

func (l *lab) scratch() (string, error) { return os.MkdirTemp(l.dir, "") }

func startPostgres() (*testenv.Database, error) {
	return testenv.StartPostgres("--shared_buffers=2GB", "--max_wal_size=8GB", "--maintenance_work_mem=512MB")
}

// database returns a database with some contents, which it seeds on first use.
func (l *lab) database(ctx context.Context, c contents) (db *testenv.Database, err error) {
	if db := l.databases[c]; db != nil {
		return db, nil
	}
	switch c.engine {
	case postgres:
		db, err = startPostgres()
	case mysql:
		db, err = testenv.StartMySQL()
	case sqlite:
		var dir string
		if dir, err = l.scratch(); err == nil {
			db, err = testenv.CreateSQLite(dir)
		}
	}
	if err != nil {
		return nil, err
	}
	l.databases[c] = db
	if err = c.Seed(ctx, db.URL); err == nil {
		err = sample.SeedPosts(ctx, db.URL)
	}
	if err == nil && c.recommendations {
		err = c.SeedRecommendations(ctx, db.URL)
	}
	return db, err
}
