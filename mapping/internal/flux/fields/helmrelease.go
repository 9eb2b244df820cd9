package fields

// releaseAnswers has the fields of a HelmRelease.
func releaseAnswers() []answer {
	return []answer{
		{
			fields:  "chart.kind",
			verdict: exact,
			allowed: []string{"HelmChart", "OCIRepository"},
			text:    "Says which of the two the template is for; the default is HelmChart.",
		},
		{fields: "chart.spec.*", verdict: exact, text: "As the same field of that kind, below."},
		{
			fields:  "chartRef.{apiVersion,kind,name,namespace}",
			verdict: exact,
			text:    "The source of the OCIRepository or HelmChart. An ExternalArtifact blocks the release.",
		},
		{
			fields:  "chart.metadata.{labels,annotations}",
			verdict: noEquivalent,
			notice:  asInfo,
			text:    "There is no HelmChart object to carry these.",
		},
		{
			fields:  "releaseName targetNamespace",
			verdict: exact,
			text:    "helm.releaseName and destination.namespace, with Flux's defaults and shortening.",
		},
		{fields: "values", verdict: exact, text: "helm.values."},
		{
			fields:  "valuesFrom[].{name,valuesKey,targetPath,optional,literal}",
			verdict: approximate,
			text:    "Merged into helm.values now; a later change to the ConfigMap needs a new conversion.",
		},
		{
			fields:  "valuesFrom[].kind",
			verdict: approximate,
			allowed: []string{"ConfigMap", "Secret"},
			text:    "A Secret blocks the release unless plain text is allowed.",
		},
		{
			fields:  "suspend",
			verdict: approximate,
			text:    "Automated sync is off while the release is suspended; a manual sync still works.",
		},
		{
			fields:        "interval timeout {install,upgrade,rollback,uninstall,test}.timeout",
			isMetByPlugin: true,
			verdict:       noEquivalent,
			notice:        asInfo,
			text:          "Argo CD has one timer and one sync timeout for all Applications.",
		},
		{
			fields: "storageNamespace maxHistory persistentClient install.replace " +
				"{upgrade,rollback}.cleanupOnFail uninstall.keepHistory",
			verdict: noEquivalent,
			notice:  asInfo,
			text:    "Argo CD keeps no Helm release records; Git is the history.",
		},
		{
			fields:  "dependsOn[].{name,namespace}",
			verdict: approximate,
			text:    "A sync wave, which has effect under an app-of-apps root.",
		},
		{
			fields:  "dependsOn[].readyExpr",
			verdict: noEquivalent,
			notice:  asWarning,
			text:    "A sync wave waits for Healthy and cannot test an expression.",
		},
		{
			fields:  "kubeConfig.secretRef.{name,key} kubeConfig.configMapRef.name",
			verdict: approximate,
			text:    "destination.name. The cluster has to be registered with Argo CD.",
		},
		{
			fields:  "serviceAccountName",
			verdict: approximate,
			text:    "Set destinationServiceAccounts in the AppProject, and switch impersonation on in argocd-cm.",
		},
		{
			fields:  "commonMetadata.{labels,annotations}",
			verdict: exact,
			text:    "A Kustomize wrapper. Without a Git location they are lost, and automated sync is off.",
		},
		{
			fields: "postRenderers[].kustomize.{patchesStrategicMerge,patchesJson6902} " +
				"postRenderers[].kustomize.patches[].patch " +
				"postRenderers[].kustomize.patches[].target.{group,version,kind,name,namespace,labelSelector,annotationSelector} " +
				"postRenderers[].kustomize.images[].{name,newName,newTag,digest}",
			verdict: exact,
			text:    "A Kustomize wrapper. Without a Git location the release is blocked.",
		},
		{
			fields:        "postRenderStrategy",
			isMetByPlugin: true,
			verdict:       approximate,
			notice:        asWarning,
			quiet:         "combined",
			allowed:       []string{"nohooks", "combined", "separate"},
			text: "A wrapper patches hooks and other objects together. Narrow the targets of patches that must " +
				"not reach hooks.",
		},
		{
			fields: "waitStrategy.name {install,upgrade,rollback,uninstall}.disableWait " +
				"{install,upgrade,rollback}.disableWaitForJobs",
			verdict: approximate,
			notice:  asInfo,
			text:    "Argo CD judges health by its own checks, and hooks and waves always wait for it.",
		},
		{
			fields:  "healthCheckExprs[].{apiVersion,kind,current,inProgress,failed}",
			verdict: noEquivalent,
			notice:  asWarning,
			text: "Argo CD has no checks per Application. Write a Lua check for the kind in argocd-cm, unless " +
				"one is built in.",
		},
		{
			fields:  "driftDetection.mode",
			verdict: approximate,
			allowed: []string{"enabled", "warn", "disabled"},
			text:    "selfHeal if enabled. Drift shows as OutOfSync in every mode.",
		},
		{
			fields: "driftDetection.ignore[].paths " +
				"driftDetection.ignore[].target.{group,version,kind,name,namespace,labelSelector,annotationSelector}",
			verdict: approximate,
			text: "ignoreDifferences, unless drift detection is off. They hold on upgrades too. Patterns and " +
				"selectors are resolved against the render.",
		},
		{
			fields:  "install.createNamespace",
			verdict: exact,
			text:    "CreateNamespace=true, if targetNamespace is set.",
		},
		{
			fields:  "{install,upgrade}.crds",
			verdict: approximate,
			allowed: []string{"Skip", "Create", "CreateReplace"},
			text:    "helm.skipCrds if both are Skip. Otherwise every sync creates and updates the CRDs.",
		},
		{
			fields:  "install.skipCRDs",
			verdict: noEquivalent,
			notice:  asInfo,
			text:    "Flux does not read this field. Set install.crds and upgrade.crds to Skip.",
		},
		{
			fields:  "{install,upgrade}.serverSideApply",
			verdict: approximate,
			text:    "ServerSideApply=true, with a server-side diff; upgrade decides, unless it is auto.",
		},
		{
			fields:  "{install,upgrade}.disableSchemaValidation",
			verdict: approximate,
			text:    "helm.skipSchemaValidation, if either is set.",
		},
		{
			fields:  "{install,upgrade}.disableOpenAPIValidation",
			verdict: approximate,
			text:    "Validate=false, if either is set.",
		},
		{
			fields:  "{install,upgrade}.disableTakeOwnership",
			verdict: approximate,
			notice:  asInfo,
			text:    "FailOnSharedResource=true refuses only objects that another Application owns.",
		},
		{
			fields:        "{install,upgrade}.disableHooks",
			isMetByPlugin: true,
			verdict:       noEquivalent,
			notice:        asHold,
			text:          "Flux skips the chart's hooks and Argo CD will run them. Switch them off in the values.",
		},
		{
			fields:        "uninstall.disableHooks",
			isMetByPlugin: true,
			verdict:       noEquivalent,
			notice:        asWarning,
			text:          "Argo CD will run the chart's delete hooks. Switch them off in the values.",
		},
		{
			fields:  "{install,upgrade}.remediation.retries {install,upgrade}.strategy.retryInterval",
			verdict: approximate,
			notice:  asInfo,
			text:    "syncPolicy.retry tries again, without a rollback or an uninstall in between.",
		},
		{
			fields:  "{install,upgrade}.strategy.name",
			verdict: approximate,
			allowed: []string{"RemediateOnFailure", "RetryOnFailure"},
			text:    "RetryOnFailure becomes ten retries, since an endless one would never pick up new values.",
		},
		{
			fields: "{install,upgrade}.remediation.{remediateLastFailure,ignoreTestFailures} " +
				"upgrade.remediation.strategy rollback.{disableHooks,force,recreate,serverSideApply}",
			verdict: noEquivalent,
			notice:  asInfo,
			text:    "Argo CD never rolls back by itself: a failed upgrade stays until Git changes.",
		},
		{
			fields:  "upgrade.force",
			verdict: approximate,
			text:    "Replace=true, except under server-side apply, where Flux ignores it, and while adopting.",
		},
		{
			fields:  "upgrade.chartNameChangeStrategy",
			verdict: approximate,
			notice:  asInfo,
			quiet:   "InPlaceUpdate",
			text:    "If the chart's name changes, Argo CD updates in place.",
		},
		{
			fields:  "upgrade.preserveValues",
			verdict: noEquivalent,
			notice:  asHold,
			text: "Flux keeps the values of earlier revisions, which are not in the input. Compare with `helm " +
				"get values` and add what is missing.",
		},
		{
			fields:  "test.enable",
			verdict: noEquivalent,
			notice:  asWarning,
			text:    "Argo CD does not run Helm tests. Make a test a PostSync hook to keep it.",
		},
		{
			fields:  "test.ignoreFailures test.filters.*",
			verdict: noEquivalent,
			notice:  asInfo,
			text:    "Argo CD does not run Helm tests.",
		},
		{
			fields:  "uninstall.deletionPropagation",
			verdict: approximate,
			allowed: []string{"background", "foreground", "orphan"},
			text:    "The Application's finalizer. For orphan there is none, so every object stays.",
		},
	}
}
