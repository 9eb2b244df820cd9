package fields

// fieldAnswers has an answer for every field of the Flux kinds that are read,
// up to helm-controller 1.6, kustomize-controller 1.9 and source-controller 1.9.
// docs/fields.md is made from it.
func fieldAnswers() map[string][]answer {
	polling := answer{
		fields:        "interval timeout",
		isMetByPlugin: true,
		verdict:       noEquivalent,
		notice:        asInfo,
		text:          "Argo CD polls on one timer for all Applications (timeout.reconciliation in argocd-cm).",
	}
	suspended := answer{
		fields:  "suspend",
		verdict: noEquivalent,
		notice:  asHold,
		text: "Flux has stopped following this source, and Argo CD will fetch its newest state. Pin the " +
			"version that is deployed.",
	}
	identity := answer{
		fields:  "provider serviceAccountName",
		verdict: noEquivalent,
		notice:  asWarning,
		quiet:   "generic",
		text: "Flux logs in with a cloud or app identity. Unless the source is public, give Argo CD " +
			"credentials in a repository Secret.",
	}
	proxy := answer{
		fields:  "proxySecretRef.name",
		verdict: approximate,
		notice:  asWarning,
		text:    "Put the proxy's address under the key proxy of the repository Secret.",
	}
	credentials := answer{
		fields:  "secretRef.name certSecretRef.name",
		verdict: approximate,
		text: "A repository Secret. Credentials are copied only on request; a CA goes into " +
			"argocd-tls-certs-cm.",
	}
	access := answer{
		fields:  "accessFrom.*",
		verdict: noEquivalent,
		notice:  asInfo,
		text:    "Flux does not enforce this field. In Argo CD, the AppProject limits who may use a source.",
	}
	return map[string][]answer{
		"HelmRelease":   releaseAnswers(),
		"Kustomization": kustomizationAnswers(),
		"HelmChart":     append(chartAnswers(), suspended, access),
		"HelmRepository": {
			{fields: "url", verdict: exact, text: "source.repoURL."},
			{
				fields:  "type",
				verdict: exact,
				allowed: []string{"default", "oci"},
				text:    "For oci, a repoURL without its scheme and a repository Secret with enableOCI.",
			},
			{fields: "passCredentials", verdict: exact, text: "helm.passCredentials."},
			{
				fields:  "insecure",
				verdict: approximate,
				text:    "insecureOCIForceHttp in the repository Secret, from Argo CD 3.5.",
			},
			credentials, identity, polling, suspended, access,
		},
		"OCIRepository": {
			{
				fields:  "url ref.{digest,semver,tag}",
				verdict: exact,
				text:    "source.repoURL and targetRevision. Before Argo CD 3.1, versions only.",
			},
			{
				fields:  "ref.semverFilter",
				verdict: noEquivalent,
				notice:  asHold,
				text:    "Argo CD cannot filter tags, so it may pick another version than Flux. Name the tag.",
			},
			{
				fields:  "layerSelector.mediaType",
				verdict: approximate,
				notice:  asWarning,
				quiet:   "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
				text: "Argo CD cannot choose a layer: the artifact must have just one with content. Helm's own " +
					"media type is harmless.",
			},
			{fields: "layerSelector.operation", verdict: exact, text: "Argo CD unpacks the chart either way."},
			{
				fields:  "ignore",
				verdict: noEquivalent,
				notice:  asHold,
				text:    "Argo CD uses every file of the artifact, also those that Flux leaves out. Leave them out of the artifact.",
			},
			{
				fields:  "insecure",
				verdict: approximate,
				text:    "insecureOCIForceHttp in the repository Secret, from Argo CD 3.1.",
			},
			verifyAnswer(), credentials, identity, proxy, polling, suspended,
		},
		"GitRepository": {
			{
				fields:  "url ref.{commit,name,tag,semver,branch}",
				verdict: exact,
				text:    "source.repoURL and targetRevision; the default is master.",
			},
			{
				fields:  "secretRef.name",
				verdict: approximate,
				text: "A repository Secret. Credentials are copied only on request; host keys go into " +
					"argocd-ssh-known-hosts-cm.",
			},
			{
				fields:  "include.*",
				verdict: noEquivalent,
				notice:  asHold,
				text:    "Argo CD cannot include another repository's files. Check that the chart needs none of them.",
			},
			{
				fields:        "ignore sparseCheckout",
				isMetByPlugin: true,
				verdict:       noEquivalent,
				notice:        asInfo,
				text: "Argo CD checks out every file. Move patterns that hide files of the chart into its " +
					".helmignore.",
			},
			{
				fields:  "recurseSubmodules",
				verdict: approximate,
				notice:  asInfo,
				text:    "Argo CD checks out submodules for all repositories or none; the default is all.",
			},
			{
				fields:  "gitImplementation",
				verdict: noEquivalent,
				notice:  asInfo,
				text:    "Argo CD uses the git program.",
			},
			{
				fields:  "verify.*",
				verdict: noEquivalent,
				notice:  asHold,
				text: "Flux verifies the commit's signature, and Argo CD does so only with the keys in the AppProject's " +
					"signatureKeys. Add them there and to Argo CD, and then switch automated sync on.",
			},
			identity, proxy, polling, suspended, access,
		},
	}
}

func verifyAnswer() answer {
	return answer{
		fields:  "verify.*",
		verdict: noEquivalent,
		notice:  asHold,
		text:    "Flux verifies the signature, and Argo CD does not. Verify it in CI and pin the digest, and then remove this field.",
	}
}

// chartAnswers serves a HelmChart, and the template for one in a HelmRelease.
func chartAnswers() []answer {
	return []answer{
		{
			fields:  "chart sourceRef.{apiVersion,kind,name,namespace}",
			verdict: exact,
			text:    "source.repoURL with chart or path. A Bucket blocks the release.",
		},
		{
			fields:  "version",
			verdict: exact,
			text: "targetRevision. A partial version such as 1.2 becomes 1.2.x, the range that Flux takes it " +
				"for.",
		},
		{
			fields:  "reconcileStrategy",
			verdict: approximate,
			allowed: []string{"ChartVersion", "Revision"},
			text:    "Argo CD deploys every commit to a chart in Git, as Revision does.",
		},
		{
			fields:  "{valuesFiles,valuesFile,ignoreMissingValuesFiles}",
			verdict: approximate,
			text: "helm.valueFiles. Exact if values.yaml comes first; otherwise Argo CD keeps defaults that " +
				"Flux drops.",
		},
		{
			fields:  "interval",
			verdict: noEquivalent,
			notice:  asInfo,
			text:    "Argo CD polls on one timer for all Applications (timeout.reconciliation in argocd-cm).",
		},
		verifyAnswer(),
	}
}
