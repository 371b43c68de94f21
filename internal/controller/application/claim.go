package application

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// addFinalizer comes before anything is delivered, so that a deletion waits for the objects to go.
func (r *route) addFinalizer(ctx context.Context) error {
	if !fitsLabel(r.app.Name) {
		return &invalidError{fmt.Sprintf("the name is longer than %d characters, so it cannot label the Application's objects", validation.LabelValueMaxLength)}
	}
	if controllerutil.ContainsFinalizer(r.app, oam.FinalizerApplication) {
		return nil
	}
	if err := r.identity.stopWithoutAuthor(ctx); err != nil {
		return err
	}
	err := r.patchMetadata(ctx, func(app *v1beta1.Application) {
		controllerutil.AddFinalizer(app, oam.FinalizerApplication)
		stampVersion(app, r.options.Version)
		stampShard(app, r.options.Shard)
	})
	if err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}
	return nil
}

func stampVersion(app *v1beta1.Application, version string) {
	if !metav1.HasAnnotation(app.ObjectMeta, oam.AnnotationKubeVelaVersion) {
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationKubeVelaVersion, version)
	}
}

func fitsLabel(name string) bool { return len(name) <= validation.LabelValueMaxLength }

// adoptTrackers takes over the trackers that outlived an earlier Application of the same name.
func (r *route) adoptTrackers(ctx context.Context, trackers *tracker.Set) error {
	orphaned := trackers.Orphaned()
	if len(orphaned) == 0 {
		return nil
	}
	if err := r.requireUnchanged(ctx); err != nil {
		return err
	}
	var names []string
	var errs []error
	for _, t := range orphaned {
		if err := trackers.Adopt(ctx, t); err != nil {
			errs = append(errs, err)
		} else {
			names = append(names, t.Name())
		}
	}
	if len(names) > 0 {
		r.deliverer.Events.Eventf(r.app, corev1.EventTypeNormal, "Adopted",
			"Adopted tracker %s, left by an earlier Application of this name", strings.Join(names, ", "))
	}
	return errors.Join(errs...)
}
