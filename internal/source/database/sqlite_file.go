package database

import "os"

// sqliteFile is the file that a SQLite engine was opened on. A connection keeps
// reading that file even after another has been renamed over it.
type sqliteFile struct {
	path string
	// opened is nil if there was no such file.
	opened os.FileInfo
}

func fileAt(path string) sqliteFile {
	opened, _ := os.Stat(path) // The first query reports a file that is missing.
	return sqliteFile{path, opened}
}

// replaced reports whether the path now names another file, or none.
func (f sqliteFile) replaced() bool {
	now := fileAt(f.path).opened
	if now == nil || f.opened == nil {
		return (now == nil) != (f.opened == nil)
	}
	return !os.SameFile(now, f.opened)
}

func (c *Conn) replaced() bool {
	file, ok := c.engine.(sqliteEngine)
	return ok && file.replaced()
}
