package helm

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
)

// CRDPolicy says what a run does with the files of a chart's crds/. The names are those of Flux's HelmRelease.
type CRDPolicy string

// The policies.
const (
	CRDsSkip          CRDPolicy = "Skip"
	CRDsCreate        CRDPolicy = "Create"
	CRDsCreateReplace CRDPolicy = "CreateReplace"
)

func (o Options) crdPolicy() (CRDPolicy, error) {
	switch o.CRDs {
	case "":
		if isOn(o.IncludeCRDs) {
			return CRDsCreate, nil
		}
		return CRDsSkip, nil
	case CRDsSkip, CRDsCreate, CRDsCreateReplace:
		if o.IncludeCRDs != nil && *o.IncludeCRDs == (o.CRDs == CRDsSkip) {
			return "", errors.New("options.crds and options.includeCRDs contradict each other; leave out includeCRDs")
		}
		return o.CRDs, nil
	default:
		return "", fmt.Errorf("options.crds: %q is none of Skip, Create and CreateReplace", o.CRDs)
	}
}

// CRDState is what has become of a revision's crds/.
type CRDState struct {
	// Policy is the one that was followed. It is empty for Create, which is what a record without it has had.
	Policy CRDPolicy `json:"policy,omitempty"`
	// Outdated describes the CRDs that were left as they are, and lack something that their files have.
	Outdated string `json:"outdated,omitempty"`
	// Step is the ID of the workflow step that has found those.
	Step string `json:"step,omitempty"`
}

// needsCheck reports whether a run that keeps the revision must look at its CRDs again.
func (s CRDState) needsCheck(policy CRDPolicy) bool {
	return s.Outdated != "" || s.Policy != policy.stored()
}

func (p CRDPolicy) stored() CRDPolicy {
	if p == CRDsCreate {
		return ""
	}
	return p
}

// PrerequisiteAction is what a run does with one of PrerequisiteObjects.
type PrerequisiteAction struct {
	// Write says that the object is applied. It then exists already only if it is a CRD that is upgraded.
	Write bool
	// Gap says what a CRD that exists lacks of its file, if anything.
	Gap string
}

// ActionFor decides on a prerequisite of the Helm release that an Application installs. found is nil if it does not exist.
//
// Helm marks nothing that it creates from crds/, so a CRD that names no owner is taken to be the release's.
func (p *Plan) ActionFor(object *unstructured.Unstructured, found *live.Object, app types.NamespacedName) PrerequisiteAction {
	if found == nil || live.RefOf(object).GroupKind != live.CRDKind {
		return PrerequisiteAction{Write: found == nil}
	}
	var owner string
	switch release := found.Helm.Release; {
	case found.Owner.Name != "" && found.Owner != app:
		owner = "the Application " + found.Owner.String()
	case release.Name != "" && release != p.Record.Key():
		owner = "the Helm release " + release.String()
	case release.Name == "" && found.Owner == app:
		owner = "another component"
	}
	action := PrerequisiteAction{Write: p.CRDPolicy == CRDsCreateReplace && owner == ""}
	if gaps := crdGaps(object, found); len(gaps) > 0 {
		action.Gap = fmt.Sprintf("the CRD %s lacks %s", object.GetName(), listSome(gaps, ", "))
		if owner != "" {
			action.Gap += ", and belongs to " + owner
		}
	}
	return action
}

// DescribeOutdated words the gaps of the CRDs that stay as they are. It is empty if there are none.
func (p *Plan) DescribeOutdated(gaps []string) string {
	if len(gaps) == 0 {
		return ""
	}
	cure := "Apply those files"
	if p.CRDPolicy != CRDsCreateReplace {
		cure = "Set options.crds to CreateReplace, or apply those files"
	}
	return fmt.Sprintf("the cluster does not have what the chart's crds/ has: %s. %s and restart the workflow", listSome(gaps, "; "), cure)
}

// NoteCRDs puts into the record that a step has followed the plan's policy, and the gaps that it has left.
func (p *Plan) NoteCRDs(step string, gaps []string) {
	p.Record.Notes.CRDs = CRDState{Policy: p.CRDPolicy.stored(), Outdated: p.DescribeOutdated(gaps)}
	if len(gaps) > 0 {
		p.Record.Notes.CRDs.Step = step
	}
}

// HasCheckedCRDs reports whether a step has compared the CRDs already. They are large, and a step that waits renders often.
func (p *Plan) HasCheckedCRDs(step string) bool {
	state := p.Record.Notes.CRDs
	return state.Step == step && state.Policy == p.CRDPolicy.stored() && !p.Record.isFailed()
}

func listSome(items []string, separator string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s%sand %d more", strings.Join(items[:most], separator), separator, len(items)-most)
	}
	return strings.Join(items, separator)
}
