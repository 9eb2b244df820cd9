package apiserver

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	serviceapi "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/apps"
	"k8s.io/kubernetes/pkg/apis/batch"
	"k8s.io/kubernetes/pkg/apis/core"
)

// This file imitates the parts of the server's registry that cannot be imported without etcd.

// Allocated stands for a value that the server chooses. It is an address, since a Service needs one.
const Allocated = "192.0.2.1"

const allocatedPort = 32767

// allocate gives a new object what the server chooses for it.
func allocate(object runtime.Object) {
	job, isJob := object.(*batch.Job)
	if isJob && (job.Spec.ManualSelector == nil || !*job.Spec.ManualSelector) && job.Spec.Selector == nil {
		job.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batch.ControllerUidLabel: Allocated}}
		job.Spec.Template.Labels = labels.Merge(job.Spec.Template.Labels, job.Spec.Selector.MatchLabels)
	}
	if claim, isClaim := object.(*core.PersistentVolumeClaim); isClaim {
		claim.Spec.VolumeName = cmp.Or(claim.Spec.VolumeName, Allocated)
	}
}

// bind gives a claim the status that it has once a Pod uses it.
func bind(live runtime.Object) {
	if claim, isClaim := live.(*core.PersistentVolumeClaim); isClaim {
		claim.Status = core.PersistentVolumeClaimStatus{Phase: core.ClaimBound, Capacity: claim.Spec.Resources.Requests}
	}
}

// carryOver gives an update what the server takes from the live object.
func carryOver(object, live runtime.Object) {
	both(object, live, func(claim, live *core.PersistentVolumeClaim) { claim.Status = live.Status })
	both(object, live, carryOverService)
	both(object, live, func(set, live *apps.DaemonSet) {
		if set.Spec.TemplateGeneration = live.Spec.TemplateGeneration; !equality.Semantic.DeepEqual(set.Spec.Template, live.Spec.Template) {
			set.Spec.TemplateGeneration++
		}
	})
}

// both calls a function if the objects are of its type.
func both[T runtime.Object](object, live runtime.Object, use func(object, live T)) {
	typed, isOfType := object.(T)
	if typedLive, isLiveOfType := live.(T); isOfType && isLiveOfType {
		use(typed, typedLive)
	}
}

func carryOverService(service, live *core.Service) {
	completeService(live)
	spec := &service.Spec
	if spec.Type != core.ServiceTypeExternalName {
		spec.ClusterIP = cmp.Or(spec.ClusterIP, live.Spec.ClusterIP)
	} else if spec.ClusterIP == live.Spec.ClusterIP {
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy, spec.InternalTrafficPolicy = "", nil, nil, nil, nil
	}
	if spec.ClusterIP != live.Spec.ClusterIP && slices.Equal(spec.ClusterIPs, live.Spec.ClusterIPs) {
		spec.ClusterIPs = nil
	}
	if spec.Type != live.Spec.Type {
		dropFieldsOfOldType(service)
	}
	if serviceapi.NeedsHealthCheck(service) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, live.Spec.HealthCheckNodePort)
	} else if spec.HealthCheckNodePort == live.Spec.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	completeService(service)
}

func dropFieldsOfOldType(service *core.Service) {
	spec := &service.Spec
	if spec.Type != core.ServiceTypeLoadBalancer {
		spec.AllocateLoadBalancerNodePorts, spec.LoadBalancerClass = nil, nil
	}
	if !serviceapi.ExternallyAccessible(service) {
		spec.ExternalTrafficPolicy = ""
	}
	for i := 0; i < len(spec.Ports) && spec.Type != core.ServiceTypeLoadBalancer && spec.Type != core.ServiceTypeNodePort; i++ {
		spec.Ports[i].NodePort = 0
	}
}

// completeService allocates as a cluster with one family of addresses does.
func completeService(service *core.Service) {
	spec := &service.Spec
	if spec.Type == core.ServiceTypeExternalName {
		return
	}
	if spec.ClusterIP = cmp.Or(spec.ClusterIP, Allocated); len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if spec.IPFamilyPolicy == nil {
		spec.IPFamilyPolicy = new(core.IPFamilyPolicySingleStack)
	}
	if serviceapi.NeedsHealthCheck(service) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, allocatedPort)
	}
}
