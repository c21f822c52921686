package hypershift

// PlatformType names the infrastructure that a guest's nodes run on.
type PlatformType string

// The platforms that HyperShift knows.
const (
	AWS       PlatformType = "AWS"
	Agent     PlatformType = "Agent"
	Azure     PlatformType = "Azure"
	GCP       PlatformType = "GCP"
	IBMCloud  PlatformType = "IBMCloud"
	KubeVirt  PlatformType = "KubeVirt"
	None      PlatformType = "None"
	OpenStack PlatformType = "OpenStack"
	PowerVS   PlatformType = "PowerVS"
)

// Platform is a cluster's platform, with its settings.
type Platform struct {
	Type     PlatformType      `json:"type,omitempty"`
	KubeVirt *KubeVirtPlatform `json:"kubevirt,omitempty"`
}

// KubeVirtPlatform holds the settings of the KubeVirt platform.
type KubeVirtPlatform struct {
	// Credentials are set when the guest's machines and volumes live on an external cluster.
	Credentials *KubeVirtCredentials `json:"credentials,omitempty"`
}

// KubeVirtCredentials points at an external infrastructure cluster.
type KubeVirtCredentials struct {
	// InfraNamespace holds the guest's machines and volumes on that cluster.
	InfraNamespace string `json:"infraNamespace,omitempty"`
}

// ExternalInfraNamespace returns the guest's namespace on an external infrastructure cluster.
// It is empty with local infrastructure, which uses the control plane's namespace.
func (p Platform) ExternalInfraNamespace() string {
	if p.KubeVirt == nil || p.KubeVirt.Credentials == nil {
		return ""
	}
	return p.KubeVirt.Credentials.InfraNamespace
}
