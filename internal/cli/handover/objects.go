package handover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/report"
)

// candidate is a definition or ConfigMap that both the cluster and the chart have.
type candidate struct {
	// hasSameContent is true if replacing it would change its metadata at most.
	hasSameContent bool
	isOmitted      bool
	// owner is what it belongs to, such as an addon's Application.
	owner string
	// isInstalled and isEdited say whether it came from the Helm release, and has changed since.
	isInstalled, isEdited bool
	isDenyList            bool
	// followers are the Applications that run again when it changes.
	followers []string
	// hasAllRevisions is true if one more revision may push out the oldest.
	hasAllRevisions bool
}

// whyLeft says why the cluster's object is to stay as it is, or "" if it is to become the chart's.
func (c candidate) whyLeft() string {
	switch {
	case c.isOmitted:
		return valueOmitted + " lists it"
	case c.owner != "":
		return "it belongs to " + c.owner
	case c.hasSameContent:
		return ""
	case !c.isInstalled:
		return "it is not from the Helm release"
	case c.isEdited:
		return "it has been edited"
	case c.isDenyList:
		return "its entries are not the chart's"
	case len(c.followers) > 0:
		return "a run would start in " + some(c.followers)
	case c.hasAllRevisions:
		return "its oldest revision could be deleted; raise definitionRevisionLimit"
	}
	return ""
}

func some(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// planObjects decides whose each definition and ConfigMap is to be, and returns those that the chart must omit.
func (p *planner) planObjects(ctx context.Context, omitted []string) (left []string, _ error) {
	if err := p.checkKnown(slices.Concat(p.Replace, omitted)); err != nil {
		return nil, err
	}
	usage, err := p.readUsage(ctx)
	if err != nil {
		return nil, err
	}
	left = []string{}
	var handed manifest
	for _, ours := range p.after.omittable {
		name := nameOf(ours)
		isAsked, isOmitted := slices.Contains(p.Replace, name), slices.Contains(omitted, name)
		if p.isHandedOver() && !isOmitted && !isAsked && p.before.objects.find(ours) != nil {
			handed = append(handed, ours)
			continue
		}
		live, err := p.read(ctx, ours)
		if err != nil {
			return nil, err
		}
		if live == nil {
			if isOmitted && !isAsked {
				left = append(left, name)
			}
			continue
		}
		c, err := p.examine(ctx, live, ours)
		if err != nil {
			return nil, err
		}
		c.isOmitted, c.followers, c.hasAllRevisions = isOmitted, usage.followers[name], usage.isFull[name]
		if why := c.whyLeft(); why != "" && !isAsked {
			left, p.Left = append(left, name), append(p.Left, fmt.Sprintf("leave %s: %s", name, why))
			continue
		}
		if c.owner != "" {
			p.block("%s belongs to %s, and would be deleted with it; remove that first", name, c.owner)
		}
		p.warnOfReplacing(name, c)
		handed = append(handed, ours)
		if !c.hasSameContent || !isHelms(live, ours) {
			p.add(func(ctx context.Context) error { return replace(ctx, p.client, live, p.before.original(ours), ours) }, "replace %s", name)
		}
	}
	return left, p.planKeeping(ctx, handed)
}

func (p *planner) checkKnown(names []string) error {
	var known []string
	for _, object := range p.after.omittable {
		known = append(known, nameOf(object))
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the chart has no definition or ConfigMap %q; use KIND/NAME%s", name, report.Suggestion(name, known))
		}
	}
	return nil
}

func (p *planner) warnOfReplacing(name string, c candidate) {
	if c.hasSameContent {
		return
	}
	for _, app := range c.followers {
		p.warn("replacing %s starts a run of Application %s", name, app)
	}
	if c.hasAllRevisions {
		p.warn("replacing %s deletes its oldest revision, unless that is pinned", name)
	}
}

// planKeeping protects what the upgrade takes out of the Helm release, and Applications or KubeVela's tools still read.
// Its steps come first, since they make an upgrade that is started too early less harmful.
func (p *planner) planKeeping(ctx context.Context, handed manifest) error {
	var keeping Plan
	for _, object := range p.before.objects {
		isData := object.GetKind() == kindConfigMap || strings.HasSuffix(object.GroupVersionKind().Group, ".oam.dev")
		if !isData || holdsDefinitions(object) || handed.find(object) != nil {
			continue
		}
		live, err := p.read(ctx, object)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		if p.before.isMounted(object) {
			if p.isHandedOver() || sameContent(live, object) {
				continue
			}
			p.warn("%s has been edited, and the new pods will not read it", nameOf(object))
		}
		if live.GetAnnotations()[annotationPolicy] != policyKeep {
			keeping.add(func(ctx context.Context) error { return keep(ctx, p.client, live) }, "keep %s", nameOf(object))
		}
	}
	p.Steps = append(keeping.Steps, p.Steps...)
	return nil
}

// read returns the cluster's object of that kind and name, or nil.
func (p *planner) read(ctx context.Context, like *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(like.GroupVersionKind())
	switch err := p.client.Get(ctx, client.ObjectKeyFromObject(like), live); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", nameOf(like), err)
	}
	return live, nil
}

func (p *planner) examine(ctx context.Context, live, ours *unstructured.Unstructured) (c candidate, err error) {
	if owners := live.GetOwnerReferences(); len(owners) > 0 {
		c.owner = owners[0].Kind + " " + owners[0].Name
	} else if app := live.GetLabels()[oam.LabelAppName]; app != "" {
		c.owner = "Application " + app
	}
	c.isDenyList = ours.GetLabels()["config.oam.dev/type"] != ""
	c.hasSameContent, err = p.holds(ctx, live, ours)
	if original := p.before.original(ours); original != nil && err == nil && !c.hasSameContent {
		var isOriginal bool
		isOriginal, err = p.holds(ctx, live, original)
		c.isInstalled, c.isEdited = true, !isOriginal || !hasMetadata(live, original, isHelmsOwn)
	}
	return c, err
}

// holds reports whether a live object has another's content. The server's defaults are no difference, so a dry run settles any.
func (p *planner) holds(ctx context.Context, live, other *unstructured.Unstructured) (bool, error) {
	if sameContent(live, other) {
		return true, nil
	}
	stored := withContent(live, other)
	stored.SetManagedFields(nil)
	err := p.client.Update(ctx, stored, client.DryRunAll, client.FieldValidation(metav1.FieldValidationIgnore))
	if err != nil && !apierrors.IsInvalid(err) {
		return false, fmt.Errorf("trying a change of %s: %w", nameOf(live), err)
	}
	return err == nil && sameContent(live, stored), nil
}
