package multikueueprofile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/suites/multikueueprofile"
)

func TestEachBehaviourHasItsFileAndOnlyUpstreamsPromisesAreCore(t *testing.T) {
	g, files := NewWithT(t), map[string]bool{}
	entries, err := os.ReadDir(".")
	g.Expect(err).To(Succeed())
	for _, entry := range entries {
		files[strings.ReplaceAll(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())), "_", "")] = true
	}
	for _, b := range multikueueprofile.All() {
		g.Expect(files).To(HaveKey(strings.ToLower(b.Name)))
		delete(files, strings.ToLower(b.Name))
		g.Expect(b.Promise).To(HaveSuffix("."), b.Name)
		g.Expect(b.Level == multikueueprofile.Core && b.Source == "").To(BeFalse(), "%s is core, and only our expectation", b.Name)
		if b.Bug != "" {
			g.Expect(b.Control).NotTo(BeNil(), b.Name)
			g.Expect(catalog.Find(b.Bug)).To(HaveField("ID", b.Bug))
		}
	}
}

func TestSelectTakesNamesLevelsTopicsAndBugs(t *testing.T) {
	g := NewWithT(t)
	g.Expect(multikueueprofile.Select("ttljobrunsonce", "ttl-job-reruns")).To(HaveExactElements(HaveField("Name", "TTLJobRunsOnce")))
	g.Expect(multikueueprofile.Select("core")).To(HaveEach(HaveField("Level", multikueueprofile.Core)))
	g.Expect(multikueueprofile.Select("eviction")).To(HaveEach(HaveField("Topic", multikueueprofile.Eviction)))
	for _, word := range []string{"", "TTLJob"} {
		g.Expect(multikueueprofile.Select("core", word)).Error().To(MatchError(ContainSubstring("TTLJobRunsOnce (disruptive, deletion)")))
	}
}
