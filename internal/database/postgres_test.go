package database

import (
	"errors"
	"testing"
)

func TestAnAtSignInAPostgresPasswordIsNotTakenForTheHosts(t *testing.T) {
	if _, err := open("postgres://reader:s3@cr3t@127.0.0.1/app", ReadOnly); !errors.Is(err, errURLSyntax) {
		t.Errorf("got %v", err)
	}
}
