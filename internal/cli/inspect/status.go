package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Status is an Application in full.
type Status struct {
	Summary
	Workflow *Workflow `json:"workflow,omitempty"`
	// Waves has the progress of each deploy step that has waves, and Windows what windows hold.
	Waves      []waves.Progress `json:"waves,omitempty"`
	Windows    []window.Hold    `json:"windows,omitempty"`
	Components []Component      `json:"components,omitempty"`
	// Objects are those of steps and policies, and those that only an earlier revision has applied.
	Objects []Object `json:"objects,omitempty"`
	// Members are the member clusters that the Application is on.
	Members []Member `json:"members,omitempty"`
}

// Workflow is a run.
type Workflow struct {
	Phase     v1beta1.WorkflowPhase `json:"phase"`
	Started   metav1.Time           `json:"started,omitzero"`
	Ended     metav1.Time           `json:"ended,omitzero"`
	RestartAt *metav1.Time          `json:"restartAt,omitempty"`
	Steps     []Step                `json:"steps,omitempty"`
}

// Step has no phase until the run reaches it.
type Step struct {
	Name    string             `json:"name"`
	Type    string             `json:"type"`
	Phase   v1beta1.StepPhase  `json:"phase,omitempty"`
	Reason  v1beta1.StepReason `json:"reason,omitempty"`
	Message string             `json:"message,omitempty"`
	Steps   []Step             `json:"steps,omitempty"`
}

// Component has no placements until it is delivered.
type Component struct {
	Name       string      `json:"name"`
	Type       string      `json:"type,omitempty"`
	Placements []Placement `json:"placements,omitempty"`
}

// Placement is a component in one namespace of one cluster.
type Placement struct {
	Cluster   string                `json:"cluster"`
	Namespace string                `json:"namespace"`
	Healthy   bool                  `json:"healthy"`
	Message   string                `json:"message,omitempty"`
	Traits    []v1beta1.TraitStatus `json:"traits,omitempty"`
	Objects   []Object              `json:"objects,omitempty"`
}

// Object is one that the Application has applied.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Cluster    string `json:"cluster"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	Trait      string `json:"trait,omitempty"`
	// LeftBy names the revision that applied the object, if the latest has not.
	LeftBy string `json:"leftBy,omitempty"`
	// Outside is set for an object that stands for something outside Kubernetes.
	Outside *Outside `json:"outside,omitempty"`
}

// Status returns all that is known of an Application.
func (i *Inspector) Status(ctx context.Context, app *v1beta1.Application) *Status {
	summary, latest := i.summarize(ctx, app)
	s := &Status{Summary: summary, Workflow: workflowOf(&app.Status, latest)}
	s.Waves, s.Windows = waves.Entry.In(&app.Status).Steps, window.Entry.In(&app.Status).Holds
	if check := failedCheck(app); check != "" && !strings.Contains(s.Cause, check) {
		s.Warnings = append(s.Warnings, check)
	}
	spec := &app.Spec
	if latest != nil {
		spec = &latest.Snapshot.Application.Spec
	}
	s.addComponents(spec, app.Status.Services)
	defer i.addMembers(ctx, s) // once the objects are known
	defer i.addOutside(ctx, s)
	trackers, err := i.Trackers(ctx, app)
	if err != nil {
		s.Warnings = append(s.Warnings, "objects are not sorted by component: "+err.Error())
		for _, applied := range app.Status.AppliedResources {
			s.Objects = append(s.Objects, objectOf(v1beta1.ManagedResource{ClusterObjectReference: applied}))
		}
		return s
	}
	s.addObjects(inventory.New(revision.NewTarget(app, latest, revision.RunInStatus(app), false), trackers.All()))
	return s
}

// workflowOf takes from the revision the steps that the run has not reached.
func workflowOf(status *v1beta1.ApplicationStatus, latest *revision.Revision) *Workflow {
	run := status.Workflow
	if run == nil {
		return nil
	}
	w := &Workflow{Phase: run.Phase, Started: run.StartTime, Ended: run.EndTime, RestartAt: status.WorkflowRestartScheduledAt}
	states := workflow.States(run)
	add := func(name, stepType string, isMember bool) {
		state, into := states[name], &w.Steps
		if isMember {
			into = &w.Steps[len(w.Steps)-1].Steps
		}
		*into = append(*into, Step{Name: name, Type: stepType, Phase: state.Phase, Reason: state.Reason, Message: state.Message})
	}
	if latest != nil && !run.Finished {
		if plan, err := workflow.Build(latest.Snapshot); err == nil {
			for _, step := range plan.Steps {
				add(step.Name, step.Type, step.Group != "")
			}
			return w
		}
	}
	for _, step := range run.Steps {
		add(step.Name, step.Type, false)
		for _, member := range step.SubSteps {
			add(member.Name, member.Type, true)
		}
	}
	return w
}

func (s *Status) addComponents(spec *v1beta1.ApplicationSpec, services []v1beta1.ComponentStatus) {
	for _, component := range spec.Components {
		s.Components = append(s.Components, Component{Name: component.Name, Type: component.Type})
	}
	for _, service := range services {
		if s.component(service.Name) == nil {
			s.Components = append(s.Components, Component{Name: service.Name})
		}
		component := s.component(service.Name)
		component.Placements = append(component.Placements, Placement{
			Cluster: cmp.Or(service.Cluster, oam.LocalCluster), Namespace: cmp.Or(service.Namespace, s.Namespace),
			Healthy: service.Healthy, Message: service.Message, Traits: service.Traits,
		})
	}
}

func (s *Status) component(name string) *Component {
	if i := slices.IndexFunc(s.Components, func(component Component) bool { return component.Name == name }); i >= 0 {
		return &s.Components[i]
	}
	return nil
}

// addObjects shows each object as the newest tracker that lists it has it.
func (s *Status) addObjects(inv *inventory.Inventory) {
	current, listedBy := inv.Current, map[live.Key]*inventory.Tracker{}
	for _, t := range inv.All {
		for _, entry := range t.Entries {
			key, object := inventory.KeyOf(entry), objectOf(entry)
			listedBy[key] = cmp.Or(listedBy[key], t)
			if listedBy[key] != t || entry.Deleted {
				continue
			}
			into := &s.Objects
			if t != current && t.IsVersioned() {
				object.LeftBy = t.Revision()
			} else if placement := s.placementOf(inv.Instances(), entry); placement != nil {
				into = &placement.Objects
			}
			*into = append(*into, object)
		}
	}
}

// placementOf returns the place in which a component has rendered an entry's object, or nil.
func (s *Status) placementOf(instances *inventory.Instances, entry inventory.Entry) *Placement {
	component := s.component(entry.Component)
	if component == nil || !inventory.IsOfComponent(entry) {
		return nil
	}
	id := instances.IDOfEntry(entry)
	for i, placement := range component.Placements {
		if placement.Cluster == cmp.Or(id.Cluster, oam.LocalCluster) && placement.Namespace == cmp.Or(id.Namespace, s.Namespace) {
			return &component.Placements[i]
		}
	}
	return nil
}

func objectOf(entry v1beta1.ManagedResource) Object {
	object := Object{APIVersion: entry.APIVersion, Kind: entry.Kind, Cluster: cmp.Or(entry.Cluster, oam.LocalCluster), Namespace: entry.Namespace, Name: entry.Name}
	if entry.Trait != oam.AuxiliaryWorkload {
		object.Trait = entry.Trait
	}
	return object
}
