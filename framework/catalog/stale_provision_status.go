package catalog

// StaleProvisionStatus is the bug in which SiteConfig never reports a migrated cluster as provisioned.
func StaleProvisionStatus() Bug {
	return Bug{
		ID:      "stale-provision-status",
		Title:   "A migrated cluster's ClusterInstance never shows a provision status",
		Ticket:  "ACM-30743",
		Area:    "siteconfig",
		Fix:     fixes + "provisionstatus",
		ShownBy: "SiteConfig operator",
	}
}
