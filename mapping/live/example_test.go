package live_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/live"
)

// inMemory stands in for Cluster.Client, so that the examples run without a cluster.
func inMemory() client.WithWatch {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), argov1.AddToScheme(scheme)); err != nil {
		log.Fatal(err)
	}
	return fake.NewClientBuilder().WithScheme(scheme).Build()
}

// shop converts the sample.
func shop(opts bridge.Options) *mapping.Release {
	const sample = "../../examples/convert/sample"
	set, err := fluxrepo.Read(context.Background(), []string{sample}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	opts.ChartsDir = sample + "/charts"
	releases, err := bridge.ConvertAll(context.Background(), set.Input(), opts)
	if err != nil {
		log.Fatal(err)
	}
	return releases[0]
}

func ExampleApply() {
	ctx, cluster := context.Background(), inMemory()
	application, err := live.Apply(ctx, cluster, shop(bridge.Options{}), live.ApplyOptions{})
	fmt.Println(application.Name, err)

	elsewhere := bridge.Options{DestinationName: "staging"}
	_, err = live.Apply(ctx, cluster, shop(elsewhere), live.ApplyOptions{})
	fmt.Println(errors.Is(err, live.ErrOtherCluster))
	// Output:
	// shop <nil>
	// true
}

func ExampleDelete() {
	ctx, cluster := context.Background(), inMemory()
	application, err := live.Apply(ctx, cluster, shop(bridge.Options{}), live.ApplyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	// The Application has a cascading finalizer, and its workloads stay all the same.
	if err := live.Delete(ctx, cluster, application, mapping.DeletionNonCascading); err != nil {
		log.Fatal(err)
	}
	fmt.Println(cluster.Get(ctx, client.ObjectKeyFromObject(application), application))
	// Output: applications.argoproj.io "shop" not found
}

func ExampleProtect() {
	ctx, cluster := context.Background(), inMemory()
	claim := &corev1.PersistentVolumeClaim{}
	claim.Namespace, claim.Name, claim.Annotations = "retail", "data", map[string]string{"helm.sh/resource-policy": "keep"}
	if err := cluster.Create(ctx, claim); err != nil {
		log.Fatal(err)
	}
	// Argo CD lists an Application's objects in its status.
	application := shop(bridge.Options{}).Application
	application.Status.Resources = []argov1.ResourceStatus{{Version: "v1", Kind: "PersistentVolumeClaim", Namespace: "retail", Name: "data"}}

	unprotected, err := live.Protect(ctx, cluster, application)
	if err := errors.Join(err, cluster.Get(ctx, client.ObjectKeyFromObject(claim), claim)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(unprotected), claim.Annotations["argocd.argoproj.io/sync-options"])
	// Output: 0 Prune=false,Delete=false
}

func ExampleStopAutomation() {
	ctx, cluster := context.Background(), inMemory()
	application, err := live.Apply(ctx, cluster, shop(bridge.Options{}), live.ApplyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	var after argov1.Application
	if err := errors.Join(live.StopAutomation(ctx, cluster, application), cluster.Get(ctx, client.ObjectKeyFromObject(application), &after)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("automated before:", application.Spec.SyncPolicy.IsAutomatedSyncEnabled(), "after:", after.Spec.SyncPolicy.IsAutomatedSyncEnabled())
	// Output: automated before: true after: false
}

func ExampleApplyRepository() {
	secret := &corev1.Secret{
		StringData: map[string]string{"type": "helm", "url": "registry.example.com", "enableOCI": "true"},
	}
	secret.Namespace, secret.Name = "argocd", "registry"
	ctx, cluster, applied := context.Background(), inMemory(), &corev1.Secret{}
	if err := errors.Join(live.ApplyRepository(ctx, cluster, secret, nil), cluster.Get(ctx, client.ObjectKeyFromObject(secret), applied)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(applied.Data["url"]))
	// Output: registry.example.com
}

// This converts what a cluster runs, for the versions that it has.
func ExampleCluster_Read() {
	ctx := context.Background()
	cluster, err := live.Connect(config.GetConfigOrDie())
	if err != nil {
		log.Fatal(err)
	}
	capabilities, err := cluster.Capabilities(ctx)
	if err != nil {
		log.Fatal(err)
	}
	set, err := cluster.Read(ctx, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	opts := bridge.Options{KubeVersion: capabilities.KubeVersion, APIVersions: capabilities.APIVersions}
	fmt.Println(bridge.ConvertAll(ctx, set.Input(), opts))
}

func ExampleCluster_NeedingFlux() {
	cluster, err := live.Connect(config.GetConfigOrDie())
	if err != nil {
		log.Fatal(err)
	}
	needing, err := cluster.NeedingFlux(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("Flux can be removed:", len(needing) == 0)
}

// This starts the releases of one namespace. The other steps are called in the same way.
func ExampleCutover_Start() {
	cluster, err := live.Connect(config.GetConfigOrDie())
	if err != nil {
		log.Fatal(err)
	}
	cutover := live.Cutover{Dir: "argocd/prod", Flux: cluster, Only: []string{"retail"}}
	results, err := cutover.Start(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Name, result.State, result.Findings)
	}
}
