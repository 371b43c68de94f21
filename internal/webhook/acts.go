package webhook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/audit"
)

// signActs records who edits an Application or overrides a window, in an annotation that no requester can write.
func (a *admitter) signActs(ctx context.Context, r applicationRequest, v *result) error {
	app, old, now := r.object, cmp.Or(r.old, &v1beta1.Application{}), time.Now()
	generation := old.Generation
	var claims []audit.Claim
	switch version := app.Annotations[oam.AnnotationPublishVersion]; {
	case r.old == nil:
		generation, claims = 1, append(claims, audit.Claim{Verb: audit.Created})
	case changesSpec(r):
		generation, claims = generation+1, append(claims, audit.Claim{Verb: audit.Edited, Detail: "the spec"})
	case version != old.Annotations[oam.AnnotationPublishVersion]:
		claims = append(claims, audit.Claim{Verb: audit.Edited, Detail: fmt.Sprintf("publishVersion, to %.64q", version)})
	}
	if when := app.Annotations[oam.AnnotationRestartWorkflow]; r.old != nil && when != "" && when != old.Annotations[oam.AnnotationRestartWorkflow] {
		// The controller sets it for a restart-workflow step.
		if self, err := a.isSelf(ctx, r.user); !self && err == nil {
			claims = append(claims, audit.Claim{Verb: audit.Restarted, Detail: fmt.Sprintf("the workflow by the annotation, set to %.64q", when)})
		}
	}
	override, err := a.checkOverride(ctx, r, now, v)
	if err != nil {
		return err
	}
	if override != nil {
		claims = append(claims, *override)
	}
	annotation := old.Annotations[oam.AnnotationAudit]
	// A dry run gets no signature, which could be handed in later, and so a diff shows no change of the annotation.
	if acts := a.signedEarlier(ctx, r, generation); (len(claims) > 0 || len(acts) > 0) && !r.dryRun {
		for _, claim := range claims {
			if slices.ContainsFunc(acts, func(act audit.Act) bool { return act.Verb == claim.Verb }) {
				continue
			}
			claim.Generation = generation
			// An edit goes through without the key, and then shows as unverified.
			if act, err := a.sign(ctx, app, claim.Stamp(r.user.Username, now)); err == nil {
				acts = append(acts, act)
			} else if claim.Verb == audit.Overrode {
				return fmt.Errorf("signing the override: %w", err)
			}
		}
		annotation = audit.Log{Acts: audit.Annotated(old.Annotations, audit.Entry.In(&old.Status))}.With(acts...).Annotation()
	}
	v.setAnnotations(&app.ObjectMeta, map[string]string{oam.AnnotationAudit: annotation, oam.AnnotationOverride: ""})
	return nil
}

// signedEarlier returns the acts of this very request. The API server calls a webhook again if another has changed the object.
func (a *admitter) signedEarlier(ctx context.Context, r applicationRequest, generation int64) []audit.Act {
	var known audit.Log
	if r.old != nil {
		known = audit.Entry.In(&r.old.Status)
		known.Acts = append(known.Acts, audit.Annotated(r.old.Annotations, known)...)
	}
	return slices.DeleteFunc(audit.Annotated(r.object.Annotations, known), func(act audit.Act) bool {
		if act.User != r.user.Username || act.Generation != generation || time.Since(act.Time) > longestRequest {
			return true
		}
		verified, _ := a.Key.Verify(ctx, act.Signature, act.SignedText(r.object))
		return !verified
	})
}

// longestRequest is the API server's time limit for a request.
const longestRequest = time.Minute

func (a *admitter) sign(ctx context.Context, app *v1beta1.Application, claim audit.Claim) (audit.Act, error) {
	signature, err := a.Key.Sign(ctx, claim.SignedText(app))
	return audit.Act{Claim: claim, Signature: signature}, err
}

// checkOverride returns nil unless the request asks for an override that the requester may make.
func (a *admitter) checkOverride(ctx context.Context, r applicationRequest, now time.Time, v *result) (*audit.Claim, error) {
	text, path := r.object.Annotations[oam.AnnotationOverride], annotationsPath.Key(oam.AnnotationOverride)
	// One that was written without admission is not the next writer's, and is dropped.
	if text == "" || r.old != nil && text == r.old.Annotations[oam.AnnotationOverride] {
		return nil, nil
	}
	var override audit.Override
	var claim audit.Claim
	err := yaml.UnmarshalStrict([]byte(text), &override)
	if err == nil {
		claim, err = override.Claim(now)
	}
	if err != nil {
		v.refuse(path, `%v; the value is such as {"windows": ["freeze"], "reason": "fix for incident 7"}`, err)
		return nil, nil
	}
	for _, name := range override.Windows {
		// The namespace lets a RoleBinding grant the verb for the Applications of one namespace.
		allowed, err := a.may(ctx, r.user, authorizationv1.ResourceAttributes{
			Verb: extensions.VerbOverride, Group: extensions.GroupVersion.Group, Resource: "deliverywindows", Name: name, Namespace: r.object.Namespace,
		})
		if err != nil {
			return nil, err
		}
		if !allowed {
			v.refuse(path, "user %q may not override deliverywindows.%s %q in namespace %s", r.user.Username, extensions.GroupVersion.Group, name, r.object.Namespace)
			return nil, nil
		}
	}
	return &claim, nil
}

// signStatusAct records what a write to status does. Only the controller changes the record in any other way.
func (a *admitter) signStatusAct(ctx context.Context, r applicationRequest, v *result) error {
	if self, err := a.isSelf(ctx, r.user); self || err != nil || r.old == nil {
		return err
	}
	status, log := r.object.Status, audit.Entry.In(&r.old.Status)
	if claim, found := audit.OfStatusWrite(&r.old.Status, &status); found && !r.dryRun {
		claim.Generation = r.old.Generation
		act, _ := a.sign(ctx, r.old, claim.Stamp(r.user.Username, time.Now())) // without the key it shows as unverified
		log = log.With(act)
	}
	audit.Entry.Set(&status, log)
	switch {
	case equality.Semantic.DeepEqual(status.Policy, r.object.Status.Policy):
	case equality.Semantic.DeepEqual(r.object.Status, v1beta1.ApplicationStatus{}): // the object may have no status to add to
		v.set("/status", v1beta1.ApplicationStatus{Policy: status.Policy})
	default:
		v.set("/status/policy", status.Policy)
	}
	return nil
}
