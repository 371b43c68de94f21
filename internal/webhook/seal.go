package webhook

import (
	"context"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/user"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/tenancy"
)

// authorship records every group, since rights are mostly granted to groups.
var authorship = NewIdentity(true, "*")

// stampOf gives all the identity annotations of a requester.
func stampOf(requester authenticationv1.UserInfo) map[string]string {
	requester.Groups = slices.DeleteFunc(slices.Clone(requester.Groups), func(group string) bool { return group == user.AllAuthenticated })
	return labels.Merge(authorship.annotations(requester), labels.Set{oam.AnnotationServiceAccount: ""})
}

// sealApplication is stampIdentity under least privilege. If the requester may impersonate the author, the Application keeps
// running as that author, so an administrator's edit does not give it an administrator's rights. Any other requester becomes
// the author, and so gains nothing from the previous one.
func (a *admitter) sealApplication(ctx context.Context, r applicationRequest, v *result) error {
	app, old := r.object, &metav1.ObjectMeta{}
	if r.old != nil {
		old = &r.old.ObjectMeta
	}
	changes := func(key string) bool { return app.Annotations[key] != old.Annotations[key] }
	asked := changes(oam.AnnotationIdentitySeal) || slices.ContainsFunc(tenancy.IdentityKeys(), changes)
	wasSealed := r.old != nil && a.Sealer.IsSealed(tenancy.OfApplication(r.old))
	// Changing a label on an unsealed Application does not show that the requester has read its spec, so it seals nothing. A
	// new publishVersion counts as an edit, since it starts a run of the spec.
	edited := changesSpec(r) || changes(oam.AnnotationPublishVersion)
	sameMetadata := sameButForBookkeeping(app.Labels, old.Labels) && sameButForBookkeeping(app.Annotations, old.Annotations)
	if !edited && !asked && (!wasSealed || sameMetadata) {
		return nil
	}
	self, err := a.isSelf(ctx, r.user)
	if err != nil {
		return err
	}
	if self {
		// With the trusted group, the controller is delivering this Application for a parent Application. It writes the whole
		// manifest, so any identity in it is the parent's choice. The controller's other writes, such as one that orphans a
		// child, seal nothing.
		if !slices.Contains(r.user.Groups, cluster.TrustedGroup) || !edited && !asked {
			return nil
		}
		asked = true
	}
	dropped := staleIdentityKeys(&app.ObjectMeta, old)
	meant := &metav1.ObjectMeta{Namespace: app.Namespace, Annotations: labels.Merge(app.Annotations, dropped)}
	named := tenancy.Named(meant)
	if named.Name == "" && changes(oam.AnnotationGroup) {
		named.Name = r.user.Username
	}
	// An Application that was confined to a service account before it had a seal must not gain its first editor's rights.
	namesOnlyAccount := meant.Annotations[oam.AnnotationUsername] == "" && len(named.Groups) == 0
	if named.Name == "" || !asked && !wasSealed && !namesOnlyAccount {
		return a.seal(tenancy.OfApplication(app), stampOf(r.user), v)
	}
	missing, err := tenancy.MissingPermission(ctx, a.client, r.user, named)
	isOwn := named.Name == r.user.Username && (meant.Annotations[oam.AnnotationUsername] != "" || meant.Annotations[oam.AnnotationServiceAccount] == "")
	switch {
	case err != nil:
		return err
	case missing != "" && asked:
		v.refuse(annotationsPath, "user %q may not %s; without %s, the Application acts as whoever writes it",
			r.user.Username, missing, strings.Join(tenancy.IdentityKeys(), ", "))
		return nil
	case missing != "", isOwn && (!asked || len(named.Groups) == 0):
		return a.seal(tenancy.OfApplication(app), stampOf(r.user), v)
	case isOwn:
		return a.seal(tenancy.OfApplication(app), map[string]string{oam.AnnotationUsername: named.Name}, v)
	}
	if dropped.Has(oam.AnnotationGroup) {
		v.warn(annotationsPath.Key(oam.AnnotationGroup), "these were the groups of the earlier author, and are removed; set them again if %q is in them", named.Name)
	}
	return a.seal(tenancy.OfApplication(app), dropped, v)
}

// staleIdentityKeys returns empty values for the annotations of the old identity that a write leaves in place when it names a
// new one. Otherwise the old user would take precedence over a new service account, and the new identity would get the old
// groups.
func staleIdentityKeys(now, old *metav1.ObjectMeta) labels.Set {
	stays := func(key string) bool {
		return now.Annotations[key] != "" && now.Annotations[key] == old.Annotations[key]
	}
	blanks := labels.Set{}
	if stays(oam.AnnotationUsername) && now.Annotations[oam.AnnotationServiceAccount] != "" && !stays(oam.AnnotationServiceAccount) {
		blanks[oam.AnnotationUsername] = ""
	}
	if stays(oam.AnnotationGroup) && (len(blanks) > 0 || tenancy.Named(now).Name != tenancy.Named(old).Name) {
		blanks[oam.AnnotationGroup] = ""
	}
	return blanks
}

func (a *admitter) sealWorkflow(_ context.Context, r request[v1alpha1.Workflow], v *result) error {
	return sealReference(a, r, tenancy.OfWorkflow, v)
}

func (a *admitter) sealPolicy(_ context.Context, r request[v1alpha1.Policy], v *result) error {
	return sealReference(a, r, tenancy.OfPolicy, v)
}

// sealReference records who last wrote the content of an object that Applications may name, or asked to renew its seal.
func sealReference[T any](a *admitter, r request[T], documentOf func(*T) tenancy.Document, v *result) error {
	if a.Sealer == nil {
		return nil
	}
	document := documentOf(r.object)
	if r.old != nil {
		old := documentOf(r.old)
		before, errBefore := a.Sealer.Seal(old)
		after, errAfter := a.Sealer.Seal(document)
		if errBefore == nil && errAfter == nil && before == after &&
			document.Annotations[oam.AnnotationIdentitySeal] == old.Annotations[oam.AnnotationIdentitySeal] {
			return nil
		}
	}
	return a.seal(document, stampOf(r.user), v)
}

// seal sets the stamp's annotations, and the seal of the document that results.
func (a *admitter) seal(document tenancy.Document, stamp map[string]string, v *result) error {
	held := document.Annotations
	document.ObjectMeta = new(*document.ObjectMeta)
	document.Annotations = labels.Merge(held, stamp)
	seal, err := a.Sealer.Seal(document)
	if err == nil {
		v.setMetadata("annotations", held, labels.Merge(stamp, labels.Set{oam.AnnotationIdentitySeal: seal}))
	}
	return err
}
