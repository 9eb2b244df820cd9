package finding

// The codes for Kustomizations that become Applications.
const (
	// NothingToApply means that a Kustomization holds only Flux's own objects, and so needs no Application.
	NothingToApply = "nothing-to-apply"
	// Encrypted means that an object is encrypted with SOPS, which Argo CD would apply as it stands.
	Encrypted = "encrypted"
	// Overlay means that the Application builds an overlay in the output directory, or that it needs one and can have none.
	Overlay = "overlay"
	// LoadRestrictor means that the build reads a file outside its directory, which argocd-cm has to allow.
	LoadRestrictor = "load-restrictor"
	// Tenant means that Flux applies this as a service account, and that Argo CD has to do the same.
	Tenant = "tenant"
)
