package audience

import "testing"

func TestUsesBareID(t *testing.T) {
	for text, want := range map[string]bool{
		`UPDATE t SET a = 1 WHERE id = :id`:                                   true,
		`UPDATE t SET a = 1 WHERE id IN (:id)`:                                true,
		`INSERT INTO t (id, at) VALUES (:id, :at)`:                            true,
		`UPDATE t SET a = :id WHERE id = UUID_TO_BIN(:id)`:                    true,
		`INSERT INTO t VALUES (UNHEX(REPLACE(:id, '-', '')), :at)`:            false,
		`UPDATE t SET a = ':id' WHERE id = decode(replace(:id,'-',''),'hex')`: false,
		`UPDATE t SET a = 1 WHERE BIN_TO_UUID(id) = :id`:                      false,
		`UPDATE t SET a = 1 WHERE id = uuid_send(:id::uuid)`:                  false,
	} {
		parsed, err := writeStatement{onSentField, text}.parse()
		if err != nil {
			t.Fatal(err)
		}
		if got := usesBareID(parsed.Outline()); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
