package changecases

import "strings"

func updates() map[string]Case {
	const restarts, changes, image = "restarts Deployment/web", "changed Deployment/web", "image: 'shop:1'"
	sized := strings.Replace(web("", ""), image, image+", resources: {limits: {cpu: '1', memory: 1Gi} }", 1)
	service := object("v1", "Service", "web", "spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}")
	hook := note("once, annotations: {argocd.argoproj.io/hook: PreSync} ", "hook")
	return map[string]Case{
		"image":            edit(prunes, web("", ""), "shop:1", "shop:2").gives(changes, restarts),
		"spelled-default":  edit(prunes, web("", ""), image, image+", imagePullPolicy: IfNotPresent", "spec: {sel", "spec: {replicas: 1, sel"),
		"same-quantity":    edit(serverSide, sized, "'1'", "1000m", "1Gi", "1024Mi"),
		"removed-replicas": edit(prunes, web("", ", replicas: 3"), ", replicas: 3", "").gives(changes),
		"sticky-default":   edit(prunes, web("", ""), "shop:1", "shop:latest").gives(changes, restarts),
		"recreate-client":  edit(prunes, web("", ""), "spec: {sel", "spec: {strategy: {type: Recreate}, sel").gives(changes),
		"string-data":      edit(prunes, object("v1", "Secret", "login", "data: {a: Yg==}"), "data: {a: Yg==}", "stringData: {a: b}"),
		"service-type": edit(prunes, service, "type: LoadBalancer, externalTrafficPolicy: Local", "type: ClusterIP").
			gives("changed Service/web"),
		"still-headless": edit(prunes, object("v1", "Service", "web", "spec: {clusterIP: None, ports: [{port: 80}]}"), "clusterIP: None, ", ""),
		"manual":         edit("", web("", ""), "shop:1", "shop:2"),
		"hook-runs":      edit(prunes, hook+note("note", "one"), "one", "two").gives("changed ConfigMap/note", "changed ConfigMap/once"),
		"hook-only":      edit(prunes, hook+note("note", "one"), "a: hook", "a: other"),
	}
}

func refusals() map[string]Case {
	const deleteJob = "kubectl delete job.batch/migrate -n CASE"
	job := func(metadata string) string {
		return object("batch/v1", "Job", "migrate"+metadata,
			"spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'shop:1'}]} } }")
	}
	database := object("apps/v1", "StatefulSet", "db", "spec: {serviceName: db, "+pods+", volumeClaimTemplates: [{metadata: {name: data}, "+
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }]}")
	binding := object("rbac.authorization.k8s.io/v1", "RoleBinding", "reads", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: one}")
	crd := object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "disks.CASE.example.com",
		"spec: {group: CASE.example.com, scope: Namespaced, names: {kind: Disk, plural: disks}, versions: [{name: v1, served: true, storage: true, "+
			"schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {zone: {type: string, "+
			"x-kubernetes-validations: [{rule: self == oldSelf}]} } } } } } }]}")
	return map[string]Case{
		"claim-template": edit(prunes, database, "1Gi", "2Gi").
			refuses("StatefulSet/db", "kubectl delete statefulset.apps/db -n CASE --cascade=orphan"),
		"set-selector": edit(serverSide, database, "app: web", "app: db").
			refuses("StatefulSet/db", "kubectl delete statefulset.apps/db -n CASE"),
		"selector": edit(prunes, web("", ""), "app: web", "app: www").
			refuses("Deployment/web", "kubectl delete deployment.apps/web -n CASE"),
		"daemon-selector": edit(prunes, object("apps/v1", "DaemonSet", "web", "spec: {"+pods+"}"), "app: web", "app: www").
			refuses("DaemonSet/web", "kubectl delete daemonset.apps/web -n CASE"),
		"recreate-server": edit(serverSide, web("", ""), "spec: {sel", "spec: {strategy: {type: Recreate}, sel").
			refuses("Deployment/web", "Client-side"),
		"recreate-opt-out": edit(serverSide, web("", ""), "spec: {sel", "spec: {strategy: {type: Recreate}, sel",
			"name: web}", "name: web"+options("ServerSideApply=false")+"}").gives("changed Deployment/web"),
		"wrong-type": edit(prunes, note("note", "one"), "a: one", "a: 1").refuses("ConfigMap/note", "Correct"),
		"invalid-new": edit(prunes, note("note", "one")+"#", "#", strings.Replace(web("", ""), "name: main", "name: Main", 1)).
			refuses("Deployment/web", "Correct"),
		"job":            edit(prunes, job(""), "shop:1", "shop:2").refuses("Job/migrate", deleteJob),
		"job-replaced":   edit(prunes, job(options("Replace=true")), "shop:1", "shop:2").refuses("Job/migrate", deleteJob),
		"job-forced":     edit(prunes, job(options("Force=true")), "shop:1", "shop:2").gives("changed Job/migrate"),
		"job-forced-ssa": edit(serverSide, job(options("Force=true,ServerSideApply=false")), "shop:1", "shop:2").gives("changed Job/migrate"),
		"force-misused": edit(serverSide, note("note", "one"), "name: note", "name: note"+options("Force=true")).
			refuses("ConfigMap/note", "ServerSideApply=false"),
		"role-ssa": edit(serverSide, binding, "name: one", "name: two").
			gives("changed RoleBinding/reads"),
		"job-app-force": edit(prunes+", syncOptions: [Force=true]", job(""), "shop:1", "shop:2").refuses("Job/migrate", deleteJob),
		"job-each-sync": edit(prunes, job(options("Force=true,Replace=true"))+note("note", "one"), "one", "two").
			gives("changed ConfigMap/note", "changed Job/migrate"),
		"claim-shrinks": edit(prunes, claim("data"), "2Gi", "1Gi").refuses("PersistentVolumeClaim/data", "Do not delete"),
		"now-headless": edit(prunes, object("v1", "Service", "web", "spec: {ports: [{port: 80}]}"), "{ports", "{clusterIP: None, ports").
			refuses("Service/web", "kubectl delete service/web -n CASE"),
		"secret-type": edit(prunes, object("v1", "Secret", "login", "type: a/b"), "a/b", "a/c").refuses("Secret/login", "new name"),
		"immutable": edit(prunes, note("note", "one")+"immutable: true", "one", "two").
			refuses("ConfigMap/note", "kubectl delete configmap/note -n CASE"),
		"role": edit(prunes, binding, "name: one", "name: two").gives("changed RoleBinding/reads"),
		"transition": edit(prunes, crd+object("CASE.example.com/v1", "Disk", "one", "spec: {zone: a}")+note("note", "one"), "zone: a}", "zone: b}").
			refuses("Disk/one", "Undo"),
		"stored-version": edit(prunes, crd+note("note", "one"), "name: v1", "name: v2").
			refuses("CustomResourceDefinition/disks.CASE.example.com", "Do not delete the CRD"),
	}
}

func deletions() map[string]Case {
	const deleted = "deleted PersistentVolumeClaim/data"
	removing := func(policy, manifest string) Case { return edit(policy, note("note", "one")+manifest, manifest, "") }
	return map[string]Case{
		"pruned": removing(prunes, claim("data")).gives(deleted).fails("data-loss"),
		"pruned-kept": removing(prunes, note("old, annotations: {helm.sh/resource-policy: keep} ", "a")).
			gives("deleted ConfigMap/old").fails("data-loss"),
		"made-a-hook": edit(prunes, note("note", "one")+note("old, annotations: {helm.sh/resource-policy: keep} ", "a"), "one", "two",
			"helm.sh/resource-policy: keep", "argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded").
			gives("changed ConfigMap/note", "deleted ConfigMap/old").fails("data-loss"),
		"not-pruned":   removing("automated: {}", claim("data")),
		"prune-false":  removing(prunes, claim("data"+options("Prune=false"))),
		"delete-false": removing(prunes, claim("data"+options("Delete=false"))).gives(deleted).fails("data-loss"),
		"app-no-prune": removing(prunes+", syncOptions: [Prune=false]", claim("data")),
		"confirm":      removing(prunes, claim("data"+options("Prune=confirm"))),
		"extraneous":   removing(prunes, note("old, annotations: {argocd.argoproj.io/compare-options: IgnoreExtraneous} ", "a")),
		"emptied":      edit(prunes, claim("data"), claim("data"), "# Nothing."),
		"allow-empty": edit("automated: {prune: true, allowEmpty: true}", claim("data"), claim("data"), "# Nothing.").
			gives(deleted).fails("data-loss"),
	}
}

func rules() map[string]Case {
	const (
		replicas = "[{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]"
		password = "[{kind: Secret, jsonPointers: [/data/password]}]" //nolint:gosec // It is a rule.
		checksum = "[{group: apps, kind: Deployment, jsonPointers: [/spec/template/metadata/annotations/sum]}]"
	)
	scaled := web("", ", replicas: 1") + note("note", "one")
	login := object("v1", "Secret", "login", "data: {password: {{ randAlphaNum 16 | b64enc }} }") + note("note", "one")
	summed := strings.Replace(web("", ""), "{labels: {app: web} }",
		`{labels: {app: web}, annotations: {sum: {{ print (uuidv4) " level=1" | sha256sum }} } }`, 1) +
		note("note", "one")
	unruled := edit(respects, login, "one", "two").asChart().withRules(password)
	unruled.After["root.yaml"] = application("CASE", "app", respects, "")
	return map[string]Case{
		"respected":     edit(respects, scaled, "replicas: 1", "replicas: 3", "one", "two").withRules(replicas).gives("changed ConfigMap/note"),
		"ignored-alone": edit(prunes, scaled, "replicas: 1", "replicas: 3").withRules(replicas),
		"ignored-beside": edit(prunes, scaled, "replicas: 1", "replicas: 3", "one", "two").withRules(replicas).
			gives("changed ConfigMap/note", "changed Deployment/web"),
		"only-out-of-sync": edit(prunes+", syncOptions: [ApplyOutOfSyncOnly=true]", scaled, "replicas: 1", "replicas: 3", "one", "two").
			withRules(replicas).gives("changed ConfigMap/note"),
		"password-kept": edit(respects, login, "one", "two").asChart().withRules(password).gives("changed ConfigMap/note"),
		"rule-removed":  unruled.gives("changed ConfigMap/note", "changed Secret/login").fails("missing-rule", "new-password"),
		"secret-renamed": edit(respects, login, "name: login", "name: other").asChart().withRules(password).
			gives("added Secret/other", "deleted Secret/login").fails("new-password"),
		"checksum-kept":   edit(respects, summed, "one", "two").asChart().withRules(checksum).gives("changed ConfigMap/note"),
		"checksum-hidden": edit(respects, summed, "level=1", "level=2").asChart().withRules(checksum).fails("hidden-change"),
		"checksum-rolls": edit(respects, summed, "one", "two").asChart().
			gives("changed ConfigMap/note", "changed Deployment/web", "restarts Deployment/web"),
	}
}
