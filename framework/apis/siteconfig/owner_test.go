package siteconfig_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

func ExampleOwner() {
	for _, label := range []string{"edge_site", "core_site", "site"} {
		fmt.Println(siteconfig.Owner(&metav1.ObjectMeta{Namespace: "edge", Labels: map[string]string{siteconfig.OwnedByLabel: label}}))
	}
	// Output:
	// edge/site <nil>
	// / label siteconfig.open-cluster-management.io/owned-by names namespace "core", but the object is in "edge"
	// / label siteconfig.open-cluster-management.io/owned-by is "site", not <namespace>_<name>
}

func TestOwnerAcceptsExactlyWhatOwnedByGives(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`^a_[^_]+$`)
	for range 2000 {
		label := make([]byte, random.IntN(6))
		for i := range label {
			label[i] = "ab_"[random.IntN(3)]
		}
		owner, err := siteconfig.Owner(&metav1.ObjectMeta{Namespace: "a", Labels: map[string]string{siteconfig.OwnedByLabel: string(label)}})
		if (err == nil) != valid.Match(label) {
			t.Fatalf("label %q: got error %v", label, err)
		}
		if again := siteconfig.OwnedBy(&metav1.ObjectMeta{Namespace: owner.Namespace, Name: owner.Name}); err == nil && again != string(label) {
			t.Fatalf("label %q came back as %q", label, again)
		}
	}
}
