// Package unsubscribe owns the built-in way to leave: its links and its page.
package unsubscribe

import (
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
)

const (
	// Path comes between the base URL and the token.
	Path = "/unsubscribe/"

	shortestKey = 16
	// tokenVersion is a token's first byte. Links in old mail must keep working.
	tokenVersion = 1
)

// Claim is what a link proves: that its holder was sent this reader's digest.
type Claim struct{ Ref, Reader string }

// Keys seal and open tokens. A token is encrypted as well as authenticated,
// since a reader's id may itself be private.
type Keys struct {
	baseURL  string
	campaign []byte
	// ciphers has the sealing key first.
	ciphers []cipher.AEAD
}

// LoadKeys reads the keys of a campaign that has unsubscribe.builtin.
func LoadKeys(cfg *campaign.Config, secrets campaign.Secrets) (*Keys, error) {
	builtin := cfg.Spec.Unsubscribe.Builtin
	all, err := secrets.All(&builtin.SigningKeysSecretRef)
	if err != nil {
		return nil, err
	}
	k := &Keys{baseURL: strings.TrimRight(builtin.BaseURL, "/"), campaign: []byte(cfg.ID())}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(all))) {
		if len(all[name]) < shortestKey {
			return nil, errs.NewStalling("SecretInvalid",
				"the key %q of Secret %q is too short to sign with: use at least %d random characters, as from "+
					"openssl rand -hex 32",
				name, builtin.SigningKeysSecretRef.Name, shortestKey)
		}
		key := sha256.Sum256([]byte(all[name]))
		aead, err := chacha20poly1305.NewX(key[:])
		if err != nil {
			return nil, err
		}
		k.ciphers = append(k.ciphers, aead)
	}
	if len(k.ciphers) == 0 {
		return nil, errs.NewStalling("SecretInvalid",
			"Secret %q holds no signing key: add one, as from openssl rand -hex 32", builtin.SigningKeysSecretRef.Name)
	}
	return k, nil
}

const headerSize = 1 + chacha20poly1305.NonceSizeX

// Link returns the URL that lets a reader leave.
func (k *Keys) Link(c Claim) string {
	token := make([]byte, headerSize, 128)
	token[0] = tokenVersion
	_, _ = rand.Read(token[1:]) // It never fails.
	token = k.ciphers[0].Seal(token, token[1:headerSize], []byte(c.Ref+" "+c.Reader), k.campaign)
	return k.baseURL + Path + base64.RawURLEncoding.EncodeToString(token)
}

// Open returns the claim of a token that any of the keys sealed for this campaign.
func (k *Keys) Open(text string) (Claim, bool) {
	token, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(token) < headerSize || token[0] != tokenVersion {
		return Claim{}, false
	}
	for _, aead := range k.ciphers {
		if plain, err := aead.Open(nil, token[1:headerSize], token[headerSize:], k.campaign); err == nil {
			ref, reader, ok := strings.Cut(string(plain), " ")
			return Claim{Ref: ref, Reader: reader}, ok
		}
	}
	return Claim{}, false
}
