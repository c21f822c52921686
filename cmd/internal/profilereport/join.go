package profilereport

// byName indexes the tests by their names, which is what identifies a test from one report to the next.
func (r *Report) byName() map[string]Test {
	tests := make(map[string]Test, len(r.Tests))
	for _, test := range r.Tests {
		tests[test.Name] = test
	}
	return tests
}

// union returns each test once, from the first report that has it, in the order of the topics.
func union(reports ...*Report) (ordered []Test) {
	var tests []Test
	seen := map[string]bool{}
	for _, r := range reports {
		for _, test := range r.Tests {
			if !seen[test.Name] {
				seen[test.Name], tests = true, append(tests, test)
			}
		}
	}
	for _, topic := range byTopic(tests) {
		ordered = append(ordered, topic.Tests...)
	}
	return ordered
}
