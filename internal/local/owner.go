package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"daybreak.email/daybreak/internal/campaign"
)

// ownerName is the file that holds the namespace and name of the campaign that has mailed from a data directory.
const ownerName = "campaign"

// claim refuses a second live campaign. Each has a ledger of its own, so one that was only renamed would mail everyone again.
func (s *Server) claim(cfg *campaign.Config) error {
	if cfg.Shadow() {
		return nil
	}
	path, name := filepath.Join(s.dir, ownerName), cfg.Namespace+"/"+cfg.Name
	text, err := os.ReadFile(path)
	switch owner := strings.TrimSpace(string(text)); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case owner == "":
		return os.WriteFile(path, []byte(name+"\n"), 0o600)
	case owner != name:
		return fmt.Errorf("%s holds the ledger of campaign %s, and %s would not know whom that has mailed or suppressed: "+
			"put back metadata.namespace and metadata.name, or give a campaign that is really another its own --data", s.dir, owner, name)
	}
	return nil
}
