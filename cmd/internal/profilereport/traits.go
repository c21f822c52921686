package profilereport

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// traits flattens what was judged into names and values, which JUnit lists and Compare sets side by side.
// The names follow the fields of the stored report.
func (r *Report) traits() map[string]string {
	s := r.Subject
	set := func(list []string) string { return strings.Join(slices.Sorted(slices.Values(list)), ", ") }
	traits := map[string]string{
		"spokeproof": r.build(), "implementation": s.implementation(), "withFixes": strconv.FormatBool(s.WithFixes),
		"provider": s.Provider, "hub": s.Hub, "spokes": set(s.Spokes), "real": set(s.Real), "standIns": set(s.StandIns),
	}
	for name, version := range s.Versions {
		traits["versions."+name] = version
	}
	for name, on := range s.FeatureGates {
		traits["featureGates."+name] = strconv.FormatBool(on)
	}
	for name, value := range s.Settings {
		traits["settings."+name] = value
	}
	maps.DeleteFunc(traits, func(_, value string) bool { return value == "" })
	return traits
}
