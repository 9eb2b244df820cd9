package fields

// kustomizationAnswers has the fields of a Flux Kustomization.
func kustomizationAnswers() []answer {
	return []answer{
		{
			fields:  "sourceRef.{apiVersion,kind,name,namespace} path",
			verdict: exact,
			text:    "source.repoURL, targetRevision and path. An ExternalArtifact is traced to the directory that it copies.",
		},
		{
			fields:  "targetNamespace namePrefix nameSuffix patches.* images.* components ignoreMissingComponents",
			verdict: exact,
			text:    "The same under source.kustomize, or in an overlay. A patch for Flux's own objects is left out.",
		},
		{
			fields:  "commonMetadata.{labels,annotations}",
			verdict: exact,
			text:    "Labels without selectors, and a patch for the annotations, so that no Pod restarts.",
		},
		{
			fields:  "postBuild.substitute postBuild.substituteFrom[].{kind,name,optional} postBuild.substituteStrategy",
			verdict: approximate,
			text:    "The results become patches. A variable that is added to a file later is not filled in.",
		},
		{
			fields:  "decryption.{provider,serviceAccountName} decryption.secretRef.name",
			verdict: noEquivalent,
			text:    "Argo CD decrypts nothing, so an encrypted object blocks the Kustomization.",
		},
		{
			fields:  "buildMetadata",
			verdict: noEquivalent,
			notice:  asWarning,
			text:    "Argo CD does not add these annotations. Put buildMetadata into the kustomization file.",
		},
		{fields: "prune", verdict: exact, text: "automated.prune. Argo CD refuses to prune an Application down to nothing."},
		{
			fields:  "deletionPolicy",
			verdict: approximate,
			allowed: []string{"MirrorPrune", "Delete", "WaitForTermination", "Orphan"},
			text:    "The finalizer. Argo CD never deletes a CRD with its Application.",
		},
		{
			fields:  "force",
			verdict: noEquivalent,
			notice:  asWarning,
			text: "Flux makes an object anew when a field changes that cannot. Under Argo CD that sync fails: " +
				"delete the object by hand.",
		},
		{
			fields:  "suspend",
			verdict: approximate,
			notice:  asHold,
			text: "The Kustomization is suspended, so the cluster may not run what Git says. Automated sync is " +
				"off; check before you sync.",
		},
		{
			fields:  "ignore.*",
			verdict: approximate,
			text:    "A rule for each object that an entry selects now, with RespectIgnoreDifferences.",
		},
		{fields: "dependsOn[].{name,namespace}", verdict: approximate, text: "A sync wave, which waits only under a root."},
		{
			fields:  "dependsOn[].readyExpr healthCheckExprs.*",
			verdict: noEquivalent,
			notice:  asWarning,
			text:    "Argo CD goes by its own health checks. Write yours in Lua, in argocd-cm.",
		},
		{
			fields:  "wait healthChecks.*",
			verdict: approximate,
			notice:  asInfo,
			text:    "An Application's health is that of all its own objects, and of no others.",
		},
		{
			fields:        "interval timeout",
			isMetByPlugin: true,
			verdict:       noEquivalent,
			notice:        asInfo,
			text:          "Argo CD has one timer and one sync timeout for all Applications.",
		},
		{fields: "retryInterval", verdict: approximate, text: "The pause between the ten retries of a sync."},
		{
			fields:  "kubeConfig.secretRef.{name,key} kubeConfig.configMapRef.name",
			verdict: approximate,
			text:    "destination.name, for a cluster that you register with Argo CD.",
		},
		{
			fields:  "serviceAccountName",
			verdict: approximate,
			text:    "An AppProject that syncs as this account. The Application is held until impersonation is on.",
		},
	}
}
