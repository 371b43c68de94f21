package swap_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

var storedKinds = map[string][]string{
	"v1":                    {"Namespace", "ConfigMap", "Secret", "Service", "ServiceAccount", "PersistentVolumeClaim", "Pod"},
	"apps/v1":               {"Deployment", "StatefulSet", "DaemonSet"},
	"batch/v1":              {"Job", "CronJob"},
	"autoscaling/v2":        {"HorizontalPodAutoscaler"},
	"core.oam.dev/v1alpha1": {"Workflow", "Policy"},
	v1beta1.GroupVersion.String(): {
		"Application", "ApplicationRevision", "ResourceTracker", "DefinitionRevision",
		"ComponentDefinition", "TraitDefinition", "PolicyDefinition", "WorkflowStepDefinition", "WorkloadDefinition",
	},
}

// stored is what a cluster holds of the scenario, by kind and name.
type stored map[string]*unstructured.Unstructured

func (s *site) stored() stored {
	s.Helper()
	if s.hasPods {
		s.waitPods()
	}
	all := stored{}
	for version, kinds := range storedKinds {
		for _, kind := range kinds {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": version, "kind": kind + "List"}}
			s.must(s.env.Client.List(s.Context(), list))
			for _, object := range list.Items {
				name := path.Join(object.GetNamespace(), object.GetName())
				if !strings.HasPrefix(name, "kube-") && !strings.HasPrefix(name, "default") && name != testenv.SystemNamespace {
					all[kind+" "+name] = &object
				}
			}
		}
	}
	return all
}

func isRecord(object *unstructured.Unstructured) bool {
	return object.GetKind() == "ApplicationRevision" || object.GetKind() == "ResourceTracker"
}

// isWorkload counts all that an Application may deliver, but not what a controller keeps for it.
func isWorkload(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group != v1beta1.GroupVersion.Group && len(object.GetOwnerReferences()) == 0 &&
		object.GetNamespace() != "" && object.GetNamespace() != testenv.SystemNamespace
}

func uidOf(object *unstructured.Unstructured) any     { return object.GetUID() }
func versionOf(object *unstructured.Unstructured) any { return object.GetResourceVersion() }

// contentOf has a Deployment's pod template, any change of which restarts its pods.
func contentOf(object *unstructured.Unstructured) any {
	return []any{object.Object["spec"], object.Object["data"]}
}

func (all stored) view(takes func(*unstructured.Unstructured) bool, of func(*unstructured.Unstructured) any) map[string]any {
	view := map[string]any{}
	for key, object := range all {
		if takes(object) {
			view[key] = of(object)
		}
	}
	return view
}

func (all stored) workloads(of func(*unstructured.Unstructured) any) map[string]any {
	return all.view(isWorkload, of)
}

func (all stored) records() map[string]any {
	return all.view(func(o *unstructured.Unstructured) bool { return isRecord(o) || o.GetKind() == "DefinitionRevision" }, uidOf)
}

func (all stored) pods() map[string]any {
	return all.view(func(o *unstructured.Unstructured) bool { return o.GetKind() == "Pod" }, uidOf)
}

// run is what would change if an Application had a new run, or one of its steps ran again.
type run struct {
	Revision string
	Phase    v1beta1.WorkflowPhase
	Start    time.Time
	Steps    []string
}

func (all stored) runs(s *site) map[string]run {
	s.Helper()
	runs := map[string]run{}
	for key, object := range all {
		name, isApplication := strings.CutPrefix(key, "Application ")
		if !isApplication {
			continue
		}
		var app v1beta1.Application
		s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &app))
		if app.Status.Workflow == nil || app.Status.LatestRevision == nil {
			runs[name] = run{}
			continue
		}
		r := run{Revision: app.Status.LatestRevision.Name, Phase: app.Status.Workflow.Phase, Start: app.Status.Workflow.StartTime.Time}
		for _, step := range app.Status.Workflow.Steps {
			if slices.Contains([]v1beta1.StepPhase{v1beta1.StepRunning, v1beta1.StepSuspending, v1beta1.StepPending}, step.Phase) {
				step.LastExecuteTime = step.FirstExecuteTime // it is still being tried
			}
			r.Steps = append(r.Steps, fmt.Sprint(step.Name, " ", step.ID, " ", step.Phase, " ", step.FirstExecuteTime.Unix(), " ", step.LastExecuteTime.Unix()))
		}
		runs[name] = r
	}
	return runs
}

func (all stored) phases() map[string]any {
	return all.view(func(o *unstructured.Unstructured) bool { return o.GetKind() == "Application" }, func(app *unstructured.Unstructured) any {
		phase, _, _ := unstructured.NestedString(app.Object, "status", "status")
		return phase
	})
}
