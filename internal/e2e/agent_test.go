//go:build e2e

package e2e

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/live"
)

// agent stands in for argocd-agent in managed mode, and does what its source does (agent/inbound.go,
// internal/manager/application and principal/callbacks.go, as of August 2026).
type agent struct {
	name                string
	principal, workload client.Client
}

func (c *cluster) client() client.Client {
	return testkit.Must(live.Connect(testkit.Must(clientcmd.BuildConfigFromFlags("", c.admin)))).Client()
}

func startAgent(t *testing.T, name string, hub, workload *cluster) {
	t.Helper()
	a := agent{name: name, principal: hub.client(), workload: workload.client()}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			if err := errors.Join(a.copyRepositories(ctx), a.copyApplications(ctx)); err != nil && ctx.Err() == nil {
				t.Log("the agent will try again:", err)
			}
		}
	})
}

// copyRepositories takes only Secrets that are in the principal's own namespace, and that name a project.
func (a agent) copyRepositories(ctx context.Context) error {
	var secrets corev1.SecretList
	isRepository := client.MatchingLabels{"argocd.argoproj.io/secret-type": "repository"}
	err := a.principal.List(ctx, &secrets, client.InNamespace("argocd"), isRepository)
	for _, secret := range secrets.Items {
		if secret.Data["project"] == nil {
			continue
		}
		own := &corev1.Secret{Namespace: "argocd", Name: secret.Name}
		_, writeErr := controllerutil.CreateOrUpdate(ctx, a.workload, own, func() error {
			own.Labels, own.Data = secret.Labels, secret.Data
			return nil
		})
		err = errors.Join(err, writeErr)
	}
	return err
}

// copyApplications rewrites the namespace and the destination on the way out, and nothing on the way back.
func (a agent) copyApplications(ctx context.Context) error {
	var applications argov1.ApplicationList
	err := a.principal.List(ctx, &applications, client.InNamespace(a.name))
	for _, original := range applications.Items {
		own := &argov1.Application{Namespace: "argocd", Name: original.Name}
		_, writeErr := controllerutil.CreateOrPatch(ctx, a.workload, own, func() error {
			own.Annotations, own.Finalizers, own.Spec = original.Annotations, original.Finalizers, original.Spec
			own.Spec.Destination.Server, own.Spec.Destination.Name = "", "in-cluster"
			return nil
		})
		withStatus := original.DeepCopy()
		withStatus.Status = own.Status
		err = errors.Join(err, writeErr, a.principal.Patch(ctx, withStatus, client.MergeFrom(&original)))
	}
	return err
}

func TestManagedMode(t *testing.T) {
	t.Parallel()
	c, hub := lab(), principal()
	ace := web("1.0.0")
	ace.Name = "ace"
	charts, files := newRepository(t), chartserver.Repository("", web("1.0.0"), ace)
	// Argo CD gets the charts only if the credentials have reached it.
	charts.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); user != "me" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	rbac := string(testkit.Must(os.ReadFile("../../examples/controller/deploy/rbac.yaml")))
	hub.apply(namespace("eu") + "---\n" + strings.ReplaceAll(rbac, "namespace: argocd", "namespace: eu"))
	hub.kubectl("create quota full --hard count/secrets=0")
	hub.kubectl("patch quota full --subresource status --type merge -p",
		`{"status": {"hard": {"count/secrets": "0"}, "used": {"count/secrets": "0"}}}`)
	hub.apply(application("of-us",
		"namespace: eu, annotations: {argobridge.github.io/helmrelease: edge/web, argobridge.github.io/cluster: us}"))
	c.apply(namespace("edge") + source("edge", "HelmRepository", "secretRef: {name: login}, url: "+charts.url) +
		release("edge", "web", hourly) +
		release("edge", "ace", strings.Replace(hourly, "chart: web", "chart: ace", 1)+", dependsOn: [{name: web}]") +
		"---\n{apiVersion: v1, kind: Secret, metadata: {namespace: edge, name: login}, " +
		"stringData: {username: me, password: hunter2}}")
	c.startController(t, "edge",
		"--mode managed --cluster-name eu --argo-dest-name eu --repository-secrets --argo-kubeconfig "+hub.controller)
	c.await(t, "-n edge helmrelease/web", readyReason, "ApplyFailed")
	hub.kubectl("delete quota full")
	hub.await(t, "-n eu apps", "{.items[*].metadata.name} {.items[*].spec.destination.name}", "of-us web-eu eu")
	testkit.Equal(t, "Applications in the workload cluster", 0, c.linked("edge"))

	startAgent(t, "eu", hub, c)
	c.await(t, "-n edge helmrelease/ace", readyReason, "Succeeded")
	hub.await(t, "-n eu apps", "{.items[*].metadata.name}", "ace of-us web-eu")
	c.patch("-n edge secret/login", `{"stringData": {"password": "new"}}`)
	hub.await(t, "secrets", "{.items[*].data.password}", "bmV3")
	c.patch("-n edge helmrelease/web", `{"spec": {"values": {"greeting": "hi"}}}`)
	c.await(t, "-n edge helmrelease/web", "{.status.observedGeneration} "+readyReason, "2 Succeeded")
	testkit.Equal(t, "what is deployed by then", "hi small 1.0.0", c.get("-n edge cm/web", "{.data.says}"))
}
