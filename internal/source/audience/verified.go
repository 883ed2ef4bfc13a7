package audience

// Unverified is database.Conn.Unverified for the URL that the Secret holds now. Other calls report a bad URL.
func (db *DB) Unverified() (setting string) {
	conn, err := db.pool.Conn()
	if err != nil {
		return ""
	}
	return conn.Unverified()
}
