// Package cachedir locates the folder that holds built programs and running fleets.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Variable overrides the folder.
const Variable = "SPOKEPROOF_CACHE"

// Path returns an absolute path inside the cache. It creates nothing.
func Path(elem ...string) (string, error) {
	root := os.Getenv(Variable)
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder (set %s): %w", Variable, err)
		}
		root = filepath.Join(user, "spokeproof")
	}
	return filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
}
