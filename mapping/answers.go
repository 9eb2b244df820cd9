package mapping

// fieldAnswers has an answer for every field of the Flux kinds that are read,
// up to helm-controller 1.6 and source-controller 1.9. docs/fields.md is made from it.
func fieldAnswers() map[string][]answer {
	polling := answer{fields: "interval timeout", verdict: noEquivalent, notice: asInfo,
		text: "Argo CD polls on one timer for all Applications (timeout.reconciliation in argocd-cm)."}
	suspended := answer{fields: "suspend", verdict: noEquivalent, notice: asHold,
		text: "Flux has stopped following this source, and Argo CD will fetch its newest state. Pin the version that is deployed."}
	identity := answer{fields: "provider serviceAccountName", verdict: noEquivalent, notice: asWarning, quiet: "generic",
		text: "Flux logs in with a cloud or app identity. Unless the source is public, give Argo CD credentials in a repository Secret."}
	proxy := answer{fields: "proxySecretRef.name", verdict: approximate, notice: asWarning,
		text: "Put the proxy's address under the key proxy of the repository Secret."}
	credentials := answer{fields: "secretRef.name certSecretRef.name", verdict: approximate,
		text: "A repository Secret. Credentials are copied only on request; a CA goes into argocd-tls-certs-cm."}
	access := answer{fields: "accessFrom.*", verdict: noEquivalent, notice: asInfo,
		text: "Flux does not enforce this field. In Argo CD, the AppProject limits who may use a source."}
	return map[string][]answer{
		"HelmRelease": append(chartAnswers("chart.spec."), releaseAnswers()...),
		"HelmChart":   append(chartAnswers(""), suspended, access),
		"HelmRepository": {
			{fields: "url", verdict: exact, text: "source.repoURL."},
			{fields: "type", verdict: exact, allowed: []string{"default", "oci"}, text: "For oci, a repoURL without its scheme and a repository Secret with enableOCI."},
			{fields: "passCredentials", verdict: exact, text: "helm.passCredentials."},
			{fields: "insecure", verdict: approximate, text: "insecureOCIForceHttp in the repository Secret, from Argo CD 3.5."},
			credentials, identity, polling, suspended, access,
		},
		"OCIRepository": {
			{fields: "url ref.{digest,semver,tag}", verdict: exact, text: "source.repoURL and targetRevision. Before Argo CD 3.1, versions only."},
			{fields: "ref.semverFilter", verdict: noEquivalent, notice: asHold,
				text: "Argo CD cannot filter tags, so it may pick another version than Flux. Name the tag."},
			{fields: "layerSelector.mediaType", verdict: approximate, notice: asWarning, quiet: "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
				text: "Argo CD cannot choose a layer: the artifact must have just one with content. Helm's own media type is harmless."},
			{fields: "layerSelector.operation", verdict: exact, text: "Argo CD unpacks the chart either way."},
			{fields: "ignore", verdict: noEquivalent, notice: asWarning, text: "Argo CD uses every file of the artifact."},
			{fields: "insecure", verdict: approximate, text: "insecureOCIForceHttp in the repository Secret, from Argo CD 3.1."},
			verifyAnswer(""), credentials, identity, proxy, polling, suspended,
		},
		"GitRepository": {
			{fields: "url ref.{commit,name,tag,semver,branch}", verdict: exact, text: "source.repoURL and targetRevision; the default is master."},
			{fields: "secretRef.name", verdict: approximate,
				text: "A repository Secret. Credentials are copied only on request; host keys go into argocd-ssh-known-hosts-cm."},
			{fields: "include.*", verdict: noEquivalent, notice: asHold,
				text: "Argo CD cannot include another repository's files. Check that the chart needs none of them."},
			{fields: "ignore sparseCheckout", verdict: noEquivalent, notice: asInfo,
				text: "Argo CD checks out every file. Move patterns that hide files of the chart into its .helmignore."},
			{fields: "recurseSubmodules", verdict: approximate, notice: asInfo, text: "Argo CD checks out submodules for all repositories or none; the default is all."},
			{fields: "gitImplementation", verdict: noEquivalent, notice: asInfo, text: "Argo CD uses the git program."},
			{fields: "verify.*", verdict: noEquivalent, notice: asWarning,
				text: "Commit signatures are no longer checked. Add the keys to Argo CD and to the AppProject's signatureKeys."},
			identity, proxy, polling, suspended, access,
		},
	}
}

func verifyAnswer(prefix string) answer {
	return answer{fields: prefix + "verify.*", verdict: noEquivalent, notice: asWarning,
		text: "Argo CD does not check the chart's signature. Check it in CI and pin the digest."}
}

// chartAnswers serves a HelmChart, and the template for one in a HelmRelease.
func chartAnswers(prefix string) []answer {
	return []answer{
		{fields: prefix + "chart " + prefix + "sourceRef.{apiVersion,kind,name,namespace}", verdict: exact,
			text: "source.repoURL with chart or path. A Bucket blocks the release."},
		{fields: prefix + "version", verdict: exact, text: "targetRevision. A partial version such as 1.2 becomes 1.2.x, the range that Flux takes it for."},
		{fields: prefix + "reconcileStrategy", verdict: approximate, allowed: []string{"ChartVersion", "Revision"},
			text: "Argo CD deploys every commit to a chart in Git, as Revision does."},
		{fields: prefix + "{valuesFiles,valuesFile,ignoreMissingValuesFiles}", verdict: approximate,
			text: "helm.valueFiles. Exact if values.yaml comes first; otherwise Argo CD keeps defaults that Flux drops."},
		{fields: prefix + "interval", verdict: noEquivalent, notice: asInfo,
			text: "Argo CD polls on one timer for all Applications (timeout.reconciliation in argocd-cm)."},
		verifyAnswer(prefix),
	}
}

func releaseAnswers() []answer {
	return []answer{
		{fields: "chartRef.{apiVersion,kind,name,namespace}", verdict: exact, text: "The source of the OCIRepository or HelmChart. An ExternalArtifact blocks the release."},
		{fields: "chart.metadata.{labels,annotations}", verdict: noEquivalent, notice: asInfo, text: "There is no HelmChart object to carry these."},
		{fields: "releaseName targetNamespace", verdict: exact, text: "helm.releaseName and destination.namespace, with Flux's defaults and shortening."},
		{fields: "values", verdict: exact, text: "helm.values."},
		{fields: "valuesFrom[].{name,valuesKey,targetPath,optional,literal}", verdict: approximate,
			text: "Merged into helm.values now; a later change to the ConfigMap needs a new conversion."},
		{fields: "valuesFrom[].kind", verdict: approximate, allowed: []string{"ConfigMap", "Secret"}, text: "A Secret blocks the release unless plain text is allowed."},
		{fields: "suspend", verdict: approximate, notice: asInfo, text: "Automated sync is off while the release is suspended; a manual sync still works."},
		{fields: "interval timeout {install,upgrade,rollback,uninstall,test}.timeout", verdict: noEquivalent, notice: asInfo,
			text: "Argo CD has one timer and one sync timeout for all Applications."},
		{fields: "storageNamespace maxHistory persistentClient install.replace {upgrade,rollback}.cleanupOnFail uninstall.keepHistory",
			verdict: noEquivalent, notice: asInfo, text: "Argo CD keeps no Helm release records; Git is the history."},
		{fields: "dependsOn[].{name,namespace}", verdict: approximate, text: "A sync wave, which has effect under an app-of-apps root."},
		{fields: "dependsOn[].readyExpr", verdict: noEquivalent, notice: asWarning, text: "A sync wave waits for Healthy and cannot test an expression."},
		{fields: "kubeConfig.secretRef.{name,key} kubeConfig.configMapRef.name", verdict: approximate,
			text: "destination.name. The cluster has to be registered with Argo CD."},
		{fields: "serviceAccountName", verdict: approximate,
			text: "Set destinationServiceAccounts in the AppProject, and switch impersonation on in argocd-cm."},
		{fields: "commonMetadata.{labels,annotations}", verdict: exact, text: "A Kustomize wrapper. Without a Git location they are lost, and automated sync is off."},
		{fields: "postRenderers[].kustomize.{patchesStrategicMerge,patchesJson6902} postRenderers[].kustomize.patches[].patch " +
			"postRenderers[].kustomize.patches[].target.{group,version,kind,name,namespace,labelSelector,annotationSelector} " +
			"postRenderers[].kustomize.images[].{name,newName,newTag,digest}",
			verdict: exact, text: "A Kustomize wrapper. Without a Git location the release is blocked."},
		{fields: "postRenderStrategy", verdict: approximate, notice: asWarning, quiet: "combined", allowed: []string{"nohooks", "combined", "separate"},
			text: "A wrapper patches hooks and other objects together. Narrow the targets of patches that must not reach hooks."},
		{fields: "waitStrategy.name {install,upgrade,rollback,uninstall}.disableWait {install,upgrade,rollback}.disableWaitForJobs",
			verdict: approximate, notice: asInfo, text: "Argo CD judges health by its own checks, and hooks and waves always wait for it."},
		{fields: "healthCheckExprs[].{apiVersion,kind,current,inProgress,failed}", verdict: noEquivalent, notice: asWarning,
			text: "Argo CD has no checks per Application. Write a Lua check for the kind in argocd-cm, unless one is built in."},
		{fields: "driftDetection.mode", verdict: approximate, allowed: []string{"enabled", "warn", "disabled"},
			text: "selfHeal if enabled. Drift shows as OutOfSync in every mode."},
		{fields: "driftDetection.ignore[].paths driftDetection.ignore[].target.{group,version,kind,name,namespace,labelSelector,annotationSelector}",
			verdict: approximate, text: "ignoreDifferences, unless drift detection is off. They hold on upgrades too. Patterns and selectors are resolved against the render."},
		{fields: "install.createNamespace", verdict: exact, text: "CreateNamespace=true, if targetNamespace is set."},
		{fields: "{install,upgrade}.crds", verdict: approximate, allowed: []string{"Skip", "Create", "CreateReplace"},
			text: "helm.skipCrds if both are Skip. Otherwise every sync creates and updates the CRDs."},
		{fields: "install.skipCRDs", verdict: noEquivalent, notice: asInfo, text: "Flux does not read this field. Set install.crds and upgrade.crds to Skip."},
		{fields: "{install,upgrade}.serverSideApply", verdict: approximate, text: "ServerSideApply=true; upgrade decides, unless it is auto."},
		{fields: "{install,upgrade}.disableSchemaValidation", verdict: approximate, text: "helm.skipSchemaValidation, if either is set."},
		{fields: "{install,upgrade}.disableOpenAPIValidation", verdict: approximate, text: "Validate=false, if either is set."},
		{fields: "{install,upgrade}.disableTakeOwnership", verdict: approximate, notice: asInfo,
			text: "FailOnSharedResource=true refuses only objects that another Application owns."},
		{fields: "{install,upgrade}.disableHooks", verdict: noEquivalent, notice: asHold,
			text: "Flux skips the chart's hooks and Argo CD will run them. Switch them off in the values."},
		{fields: "uninstall.disableHooks", verdict: noEquivalent, notice: asWarning, text: "Argo CD will run the chart's delete hooks. Switch them off in the values."},
		{fields: "{install,upgrade}.remediation.retries {install,upgrade}.strategy.retryInterval", verdict: approximate, notice: asInfo,
			text: "syncPolicy.retry tries again, without a rollback or an uninstall in between."},
		{fields: "{install,upgrade}.strategy.name", verdict: approximate, allowed: []string{"RemediateOnFailure", "RetryOnFailure"},
			text: "RetryOnFailure becomes a retry without limit."},
		{fields: "{install,upgrade}.remediation.{remediateLastFailure,ignoreTestFailures} upgrade.remediation.strategy " +
			"rollback.{disableHooks,force,recreate,serverSideApply}",
			verdict: noEquivalent, notice: asInfo, text: "Argo CD never rolls back by itself: a failed upgrade stays until Git changes."},
		{fields: "upgrade.force", verdict: approximate, text: "Replace=true, except under server-side apply, where Flux ignores it, and while adopting."},
		{fields: "upgrade.chartNameChangeStrategy", verdict: approximate, notice: asInfo, quiet: "InPlaceUpdate",
			text: "If the chart's name changes, Argo CD updates in place."},
		{fields: "upgrade.preserveValues", verdict: noEquivalent, notice: asHold,
			text: "Flux keeps the values of earlier revisions, which are not in the input. Compare with `helm get values` and add what is missing."},
		{fields: "test.enable", verdict: noEquivalent, notice: asWarning, text: "Argo CD does not run Helm tests. Make a test a PostSync hook to keep it."},
		{fields: "test.ignoreFailures test.filters.*", verdict: noEquivalent, notice: asInfo, text: "Argo CD does not run Helm tests."},
		{fields: "uninstall.deletionPropagation", verdict: approximate, allowed: []string{"background", "foreground", "orphan"},
			text: "The Application's finalizer. For orphan there is none, so every object stays."},
	}
}
