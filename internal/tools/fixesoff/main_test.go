package main

import (
	"testing"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/spokeproof/spokeproof/internal/labels"
)

func TestOnlyAFixSpecsSymptomIsAnExpectedFailure(t *testing.T) {
	symptom := labels.SymptomPrefix + "CouldntGetPipeline"
	for _, c := range []struct {
		phase   string
		state   types.SpecState
		message string
		ok      bool
	}{
		{labels.Fix, types.SpecStateFailed, symptom, true},
		{labels.Fix, types.SpecStatePassed, "", false},
		{labels.Fix, types.SpecStateFailed, "Timed out after 120s", false},
		{labels.Control, types.SpecStatePassed, "", true},
		{labels.Control, types.SpecStateFailed, symptom, false},
	} {
		spec := types.SpecReport{LeafNodeType: types.NodeTypeIt, LeafNodeLabels: []string{c.phase}, State: c.state, Failure: types.Failure{Message: c.message}}
		if _, _, err := check(types.Report{SpecReports: types.SpecReports{spec}}); (err == nil) != c.ok {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
