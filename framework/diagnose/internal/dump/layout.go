package dump

import (
	"path"
	"strings"
	"time"
)

// A place is what a file's path says of it.
type place struct {
	// root names a cluster that "hypershift dump cluster" nests in the dump. It is empty for the dump's own.
	root string
	// inspected is true within the tree of "oc adm inspect", which holds only what was asked for.
	inspected bool
	namespace string
}

const infraFolder = "external-infra-clusters"

func locate(name string) (at place) {
	folders := strings.Split(path.Dir(name), "/")
	for i, folder := range folders {
		switch {
		case folder == "cluster-scoped-resources":
			at.inspected = true
			return at
		case folder == "namespaces" && i+1 < len(folders):
			at.inspected, at.namespace = true, folders[i+1]
			return at
		case strings.HasPrefix(folder, "hostedcluster-"):
			at.root = path.Join(at.root, folder)
		case i > 0 && folders[i-1] == infraFolder:
			at.root = path.Join(at.root, infraFolder, folder)
		}
	}
	return at
}

func isInfra(root string) bool { return path.Base(path.Dir(root)) == infraFolder }

// captureTime returns the last time in a timestamp file, or zero. oc prints Go's default format,
// which ends with a zone's name and a monotonic reading.
func captureTime(data []byte) (last time.Time) {
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		words := strings.Fields(line)
		if t, err := time.Parse("2006-01-02 15:04:05.999999999 -0700", strings.Join(words[:min(3, len(words))], " ")); err == nil {
			last = t
		} else if t, err := time.Parse(time.RFC3339, strings.TrimSpace(line)); err == nil {
			last = t
		}
	}
	return last
}
