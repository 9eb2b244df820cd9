package changecases

func trees() map[string]Case {
	const deleted = "deleted PersistentVolumeClaim/data"
	// parent has two children, of which the second has some objects.
	parent := func(policy, childMetadata, objects string, after files) Case {
		return Case{After: after, Before: files{
			"root.yaml": application("CASE", "apps", policy, ""), "a/all.yaml": note("note", "one"), "b/all.yaml": note("other", "one") + objects,
			"apps/a.yaml": application("CASE-a", "a", prunes, ""), "apps/b.yaml": application("CASE-b"+childMetadata, "b", prunes, ""),
		}}
	}
	set := func(policy string) Case {
		return Case{After: files{"stores/db/all.yaml": ""}, Before: files{
			"stores/db/all.yaml": claim("data"), "stores/web/all.yaml": note("note", "one"),
			"root.yaml": object("argoproj.io/v1alpha1", "ApplicationSet", "CASE, namespace: argocd",
				"spec: {syncPolicy: {"+policy+"}, generators: [{git: {repoURL: 'REPO', revision: HEAD, directories: [{path: stores/*}]} }], "+
					"template: {metadata: {name: 'CASE-{{path.basename}}'}, spec: "+spec("{{path}}", prunes, "")+"} }"),
		}}
	}
	removal, guarded := files{"apps/b.yaml": ""}, claim("data"+options("Prune=false"))
	kept := claim("data"+options("Delete=false")) + claim("logs, annotations: {helm.sh/resource-policy: keep} ")
	return map[string]Case{
		"cascade":      parent(prunes, cascading, guarded, removal).gives("deleted ConfigMap/other", deleted).fails("data-loss"),
		"cascade-kept": parent(prunes, cascading, kept, removal).gives("deleted ConfigMap/other"),
		"no-finalizer": parent(prunes, "", claim("data"), removal),
		"left-behind": parent("automated: {}", cascading, claim("data"), files{"apps/b.yaml": "", "b/all.yaml": note("other", "two") + claim("data")}).
			gives("changed ConfigMap/other"),
		"renamed": parent(prunes, "", claim("data"), files{"apps/b.yaml": application("CASE-c", "b", prunes, "")}),
		"moved":   parent(prunes, "", guarded, files{"a/all.yaml": note("note", "one") + guarded, "b/all.yaml": note("other", "one")}),
		"new-child": parent(prunes, "", "", files{"apps/c.yaml": application("CASE-c", "c", prunes, ""), "c/all.yaml": web("", "")}).
			gives("added Deployment/web"),
		"manual-parent": parent("", cascading, claim("data"), removal),
		"set-deletes":   set("").gives(deleted).fails("data-loss"),
		"set-preserves": set("preserveResourcesOnDeletion: true"),
		"set-keeps":     set("applicationsSync: create-update"),
	}
}
