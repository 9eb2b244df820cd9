package apiserver

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/apps"
	appsvalidation "k8s.io/kubernetes/pkg/apis/apps/validation"
	"k8s.io/kubernetes/pkg/apis/autoscaling"
	autoscalingvalidation "k8s.io/kubernetes/pkg/apis/autoscaling/validation"
	"k8s.io/kubernetes/pkg/apis/batch"
	batchvalidation "k8s.io/kubernetes/pkg/apis/batch/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	networkingvalidation "k8s.io/kubernetes/pkg/apis/networking/validation"
	nodevalidation "k8s.io/kubernetes/pkg/apis/node/validation"
	"k8s.io/kubernetes/pkg/apis/policy"
	policyvalidation "k8s.io/kubernetes/pkg/apis/policy/validation"
	rbacvalidation "k8s.io/kubernetes/pkg/apis/rbac/validation"
	schedulingvalidation "k8s.io/kubernetes/pkg/apis/scheduling/validation"
	storagevalidation "k8s.io/kubernetes/pkg/apis/storage/validation"
)

type validator func(object, live runtime.Object) field.ErrorList

func of[T runtime.Object](validate func(object, live T) field.ErrorList) validator {
	return func(object, live runtime.Object) (faults field.ErrorList) {
		both(object, live, func(object, live T) { faults = validate(object, live) })
		return faults
	}
}

// validate runs the server's checks for an update. A kind without an entry here has no field that cannot change.
func validate(object, live runtime.Object) (faults field.ErrorList) {
	for _, check := range slices.Concat(workloadValidators(), otherValidators()) {
		faults = append(faults, check(object, live)...)
	}
	return faults
}

func workloadValidators() []validator {
	podOptions := podutil.GetValidationOptionsFromPodTemplate
	return []validator{
		of(func(o, live *apps.Deployment) field.ErrorList {
			return appsvalidation.ValidateDeploymentUpdate(o, live, podOptions(&o.Spec.Template, &live.Spec.Template))
		}),
		of(func(o, live *apps.DaemonSet) field.ErrorList {
			return appsvalidation.ValidateDaemonSetUpdate(o, live, podOptions(&o.Spec.Template, &live.Spec.Template))
		}),
		of(func(o, live *apps.ReplicaSet) field.ErrorList {
			return appsvalidation.ValidateReplicaSetUpdate(o, live, podOptions(&o.Spec.Template, &live.Spec.Template))
		}),
		of(func(o, live *apps.StatefulSet) field.ErrorList {
			lenient := appsvalidation.StatefulSetValidationOptions{
				AllowInvalidServiceName: true, SkipValidateVolumeClaimTemplates: true, AllowStatefulSetRecreateStrategy: true,
			}
			return appsvalidation.ValidateStatefulSetUpdate(o, live, lenient, podOptions(&o.Spec.Template, &live.Spec.Template))
		}),
		of(func(o, live *batch.Job) field.ErrorList {
			isSuspended := live.Spec.Suspend != nil && *live.Spec.Suspend
			return batchvalidation.ValidateJobUpdate(o, live, batchvalidation.JobValidationOptions{
				PodValidationOptions: podOptions(&o.Spec.Template, &live.Spec.Template), AllowMutableSchedulingDirectives: isSuspended,
			})
		}),
		of(func(o, live *batch.CronJob) field.ErrorList {
			return batchvalidation.ValidateCronJobUpdate(o, live, podOptions(&o.Spec.JobTemplate.Spec.Template, &live.Spec.JobTemplate.Spec.Template))
		}),
		of(func(o, live *core.Pod) field.ErrorList {
			return corevalidation.ValidatePodUpdate(o, live, podutil.GetValidationOptionsFromPodSpecAndMeta(&o.Spec, &live.Spec, nil, nil))
		}),
		of(func(o, live *autoscaling.HorizontalPodAutoscaler) field.ErrorList {
			lenient := autoscalingvalidation.HorizontalPodAutoscalerSpecValidationOptions{}
			return autoscalingvalidation.ValidateHorizontalPodAutoscalerUpdate(o, live, lenient)
		}),
		of(func(o, _ *policy.PodDisruptionBudget) field.ErrorList {
			return policyvalidation.ValidatePodDisruptionBudget(o, policyvalidation.PodDisruptionBudgetValidationOptions{})
		}),
	}
}

func otherValidators() []validator {
	return []validator{
		of(corevalidation.ValidateConfigMapUpdate), of(corevalidation.ValidateSecretUpdate), of(corevalidation.ValidateServiceUpdate),
		of(corevalidation.ValidateResourceQuotaUpdate), of(corevalidation.ValidateServiceAccountUpdate), of(corevalidation.ValidateNamespaceUpdate),
		of(func(o, live *core.PersistentVolumeClaim) field.ErrorList {
			opts := corevalidation.ValidationOptionsForPersistentVolumeClaim(o, live)
			return corevalidation.ValidatePersistentVolumeClaimUpdate(o, live, opts)
		}),
		of(func(o, live *core.PersistentVolume) field.ErrorList {
			return corevalidation.ValidatePersistentVolumeUpdate(o, live, corevalidation.ValidationOptionsForPersistentVolume(o, live))
		}),
		of(networkingvalidation.ValidateIngressUpdate), of(networkingvalidation.ValidateIngressClassUpdate),
		of(nodevalidation.ValidateRuntimeClassUpdate),
		of(rbacvalidation.ValidateRoleBindingUpdate), of(rbacvalidation.ValidateClusterRoleBindingUpdate),
		of(schedulingvalidation.ValidatePriorityClassUpdate),
		of(storagevalidation.ValidateStorageClassUpdate), of(storagevalidation.ValidateCSIDriverUpdate),
		of(storagevalidation.ValidateVolumeAttributesClassUpdate),
	}
}
