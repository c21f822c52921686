package catalog

// CloudResourcesLeak is the bug in which HyperShift's destroy command ignores --destroy-cloud-resources.
func CloudResourcesLeak() Bug {
	return Bug{
		ID:      "cloud-resources-leak",
		Title:   "Destroying a KubeVirt hosted cluster leaves its volumes behind",
		Ticket:  "OCPBUGS-28763",
		Aliases: []string{"OCPBUGS-30164", "OCPBUGS-30165", "OCPBUGS-30207"},
		Area:    "hypershift",
		Fix:     fixes + "teardown",
		ShownBy: "HyperShift and KubeVirt CSI",
		Needs:   Needs{Spokes: true},
	}
}
