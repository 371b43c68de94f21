package diff

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// nextRevision returns the revision whose run is to be shown, or nil if no step would run.
func (j *job) nextRevision(ctx context.Context, latest *revision.Revision) (*revision.Revision, error) {
	resolver := j.resolver(j.app)
	if err := resolver.CheckSupport(j.app, latest); err != nil {
		return nil, err
	}
	stays := resolver.Stays(ctx, j.app, latest)
	if stays && !j.Reaches(ctx, j.app) {
		return j.withoutNewRun(latest)
	}
	compared := latest
	if len(j.Given) > 0 {
		compared = nil // what the given definitions would change is shown even if the revision stays for now
	}
	desired, err := resolver.Desired(ctx, j.app, compared)
	if errors.Is(err, render.ErrNeedsCall) {
		j.unknownf("nothing is known, since a policy rewrites the Application, and %v", err)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if desired.UpToDate {
		return j.withoutNewRun(latest)
	}
	snapshot, err := j.snapshot(ctx, resolver, desired)
	if err != nil {
		return nil, err
	}
	choice, err := j.choose(ctx, snapshot, latest)
	switch {
	case err != nil:
		return nil, err
	case choice.Revision == latest:
		return j.withoutNewRun(latest)
	case stays && latest.Freezes(j.app):
		j.notef("this comes with its next publishVersion; until then nothing changes")
	case stays:
		j.notef("this comes with its next revision, since it has no autoUpdate; until then nothing changes")
	}
	if !stays && resolver.IsEdit(j.app, latest, snapshot) {
		if err := j.permitEdit(ctx, snapshot); err != nil {
			return nil, err
		}
	}
	return &revision.Revision{Ref: choice.Ref, Snapshot: snapshot}, nil
}

func (j *job) choose(ctx context.Context, snapshot *v1beta1.Snapshot, latest *revision.Revision) (revision.Choice, error) {
	split, err := j.splitSecrets(ctx, snapshot, latest)
	if err != nil {
		return revision.Choice{}, err
	}
	stored, err := j.Inspector.Stored(ctx, j.app)
	if err != nil {
		return revision.Choice{}, err
	}
	return revision.History{Latest: latest, Stored: stored, MaxBytes: inspect.DecompressedBytes}.Choose(j.app, split, false)
}

// withoutNewRun returns the latest revision if its run still has work to do.
func (j *job) withoutNewRun(latest *revision.Revision) (*revision.Revision, error) {
	if err := j.checkSupport(latest); err != nil {
		return nil, err
	}
	if status.HoldingVersion(j.app, latest) != "" {
		j.notef("publishVersion is still %q, so the edits of the spec are not rolled out", latest.PublishVersion())
	}
	switch run := j.app.Status.Workflow; {
	case run == nil || !run.Finished:
		j.notef("no new run starts; this is what the run of %s has yet to do", latest.Ref.Name)
		return latest, nil
	case !workflow.Succeeded(run):
		j.notef("no new run starts, and that of %s has ended as %s; 'mizzen workflow restart' would run it again", latest.Ref.Name, run.Phase)
	}
	return nil, nil
}

func (j *job) snapshot(ctx context.Context, resolver revision.Resolver, desired revision.Desired) (*v1beta1.Snapshot, error) {
	snapshot, err := resolver.Snapshot(ctx, desired)
	if err != nil {
		return nil, err
	}
	local := &v1beta1.Application{ObjectMeta: j.app.ObjectMeta}
	local.Spec.Components = slices.DeleteFunc(slices.Clone(snapshot.Application.Spec.Components), downloads)
	copies, err := j.Copier.Copy(ctx, local)
	snapshot.ReferredObjects = copies.Objects
	return snapshot, err
}

// splitSecrets returns the snapshot as the controller would store it. Without its key, the copied Secrets are taken to be those of
// the latest revision, so that only another difference predicts a new one.
func (j *job) splitSecrets(ctx context.Context, snapshot *v1beta1.Snapshot, latest *revision.Revision) (revision.Split, error) {
	whole := revision.Split{Snapshot: snapshot, Whole: snapshot}
	if !revision.HoldsSecrets(snapshot) {
		return whole, nil
	}
	var hashes []string
	var keyID string
	if latest != nil {
		hashes = revision.WithheldSecrets(latest.Snapshot)
	}
	if len(hashes) > 0 {
		keyID = encryption.KeyID(hashes[0])
	}
	key, keyErr := j.Inspector.Key(ctx, keyID)
	if keyErr == nil {
		return catalog.SplitSecrets(ctx, key, snapshot)
	}
	if len(hashes) == 0 {
		return whole, nil
	}
	next := -1
	assumed, err := revision.SplitSecrets(snapshot, func(string) (string, error) {
		next++
		return hashes[next%len(hashes)], nil
	})
	if err != nil || !assumed.Matches(latest) {
		return whole, err
	}
	j.unknownf("it is unknown whether the Secrets that it copies have changed, since %v", keyErr)
	return assumed, nil
}

// downloads reports whether a component has objects from URLs. Those are for the controller to fetch, not for a user's machine.
func downloads(component v1beta1.Component) bool {
	var sources revision.Sources
	return revision.RefersToObjects(component) && component.Properties != nil &&
		json.Unmarshal(component.Properties.Raw, &sources) == nil && len(sources.URLs) > 0
}

// Reaches reports whether a new revision of an Application would hold any of the given objects.
// If that cannot be told, it is enough that the Application names one.
func (f *Differ) Reaches(ctx context.Context, app *v1beta1.Application) bool {
	if len(f.Given) == 0 {
		return false
	}
	snapshot, err := f.today(ctx, app)
	if err != nil {
		return f.IsNamedBy(app)
	}
	return slices.ContainsFunc(f.Given, func(given client.Object) bool {
		return slices.ContainsFunc(objectsIn(snapshot), func(held client.Object) bool {
			return reflect.TypeOf(held) == reflect.TypeOf(given) && client.ObjectKeyFromObject(held) == client.ObjectKeyFromObject(given) &&
				equality.Semantic.DeepEqual(catalog.View(held).Spec, catalog.View(given).Spec) // a pin may lead to another version
		})
	})
}

// IsNamedBy reports whether an Application that can see a given definition uses its name.
func (f *Differ) IsNamedBy(app *v1beta1.Application) bool {
	return slices.ContainsFunc(f.Given, func(given client.Object) bool {
		return slices.Contains([]string{app.Namespace, f.Inspector.SystemNamespace}, given.GetNamespace()) &&
			slices.ContainsFunc(catalog.AllUses(&app.Spec), func(use catalog.Use) bool {
				return use.Kind == catalog.View(given).Type && use.Name() == given.GetName()
			})
	})
}

func objectsIn(snapshot *v1beta1.Snapshot) []client.Object {
	objects := slices.Concat(valuesOf(snapshot.ComponentDefinitions), valuesOf(snapshot.WorkloadDefinitions), valuesOf(snapshot.TraitDefinitions),
		valuesOf(snapshot.PolicyDefinitions), valuesOf(snapshot.WorkflowStepDefinitions))
	for _, held := range snapshot.Policies {
		objects = append(objects, &v1alpha1.Policy{ObjectMeta: held.ObjectMeta})
	}
	if snapshot.Workflow != nil {
		objects = append(objects, snapshot.Workflow)
	}
	return objects
}

func valuesOf[D client.Object](definitions map[string]D) (objects []client.Object) {
	for _, definition := range definitions {
		objects = append(objects, definition)
	}
	return objects
}
