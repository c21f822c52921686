// Package spec is what a Ginkgo spec uses: its labels, a scope of its own on the fleet, and matchers.
//
// A suite is a test package with these two functions, which imports the packages that hold its specs:
//
//	func TestMain(m *testing.M) { fleet.Supervise(); m.Run() }
//	func TestSuite(t *testing.T) { spec.Run(t) }
package spec
