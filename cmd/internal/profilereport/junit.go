package profilereport

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"

	"github.com/onsi/ginkgo/v2/reporters"

	"github.com/spokeproof/spokeproof/internal/quote"
)

// JUnit renders the report for a CI system. A failed test is a failure, and an inconclusive one is an error.
func (r *Report) JUnit() ([]byte, error) {
	suite := reporters.JUnitTestSuite{
		Name: quote.Line("spokeproof conform " + r.Profile), Package: quote.Line(r.Profile),
		Tests: len(r.Tests), Failures: r.Count(Failed), Errors: r.Count(Inconclusive), Skipped: r.Count(Skipped),
		Time: r.Seconds, Timestamp: r.Date.UTC().Format("2006-01-02T15:04:05"),
		Properties: reporters.JUnitProperties{Properties: r.properties()},
	}
	for _, topic := range byTopic(r.Tests) {
		for _, test := range topic.Tests {
			suite.TestCases = append(suite.TestCases, testCase(r.Profile+"."+topic.Name, test))
		}
	}
	text, err := xml.MarshalIndent(reporters.JUnitTestSuites{
		Tests: suite.Tests, Failures: suite.Failures, Errors: suite.Errors, Disabled: suite.Skipped, Time: suite.Time,
		TestSuites: []reporters.JUnitTestSuite{suite},
	}, "", "  ")
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), nil
}

func testCase(class string, test Test) reporters.JUnitTestCase {
	var about, details printer
	about.facts("", []fact{{Label: "Level", Text: test.Level}, {Label: "Promise", Text: test.Promise}, sourceFact(test.Source)})
	details.explain("", test)
	out := reporters.JUnitTestCase{
		Name: quote.Line(test.Name), Classname: quote.Line(class), Status: quote.Line(string(test.Result)),
		Time: test.Seconds, SystemOut: about.String(),
	}
	switch reason := quote.Line(test.Reason); test.Result {
	case Passed:
	case Failed:
		out.Failure = &reporters.JUnitFailure{Message: reason, Type: out.Status, Description: details.String()}
	case Skipped:
		out.Skipped = &reporters.JUnitSkipped{Message: reason}
	default:
		out.Error = &reporters.JUnitError{Message: reason, Type: out.Status, Description: details.String()}
	}
	return out
}

func (r *Report) properties() (list []reporters.JUnitProperty) {
	traits := r.traits()
	for _, name := range slices.Sorted(maps.Keys(traits)) {
		list = append(list, reporters.JUnitProperty{Name: quote.Line(name), Value: quote.Line(traits[name])})
	}
	return list
}
