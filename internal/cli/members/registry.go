// Package members joins, lists, labels and detaches member clusters, by way of KubeVela's cluster Secrets.
//
// No result and no error of it holds a credential.
package members

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// reservedPrefix begins the labels that say how a member is reached, and those that are computed.
const reservedPrefix = "cluster.core.oam.dev/"

// Registry is the cluster Secrets of one hub cluster.
type Registry struct {
	Client client.Client
	cluster.FleetOptions
	// Warn receives the problems that do not stop a command.
	Warn func(format string, args ...any)
}

// CheckName fails unless a member can have the name, which is also a label's value on each of its objects.
func CheckName(name string) error {
	if name == oam.LocalCluster {
		return errors.New(`"local" is the hub cluster, which is not a member and has no Secret`)
	}
	if len(validation.IsDNS1123Subdomain(name))+len(validation.IsValidLabelValue(name)) > 0 {
		return fmt.Errorf("%q cannot name a cluster: use at most 63 lower-case letters, digits, dashes and dots, with a letter or digit at each end", name)
	}
	return nil
}

// lookup is what the namespaces of cluster Secrets have under one name.
type lookup struct {
	// secret is the member's. If there is no such member it is nil, or another Secret that is in the way of joining.
	secret *corev1.Secret
	// duplicate is a second cluster Secret of the name, which the controller ignores.
	duplicate *corev1.Secret
	// joinIn is the namespace for a new member. It is the gateway's if there is one, since the gateway and vela-core look nowhere else.
	joinIn string
}

func (r *Registry) lookUp(ctx context.Context, name string) (lookup, error) {
	namespaces, err := cluster.SecretNamespaces(ctx, r.Client, r.Namespace)
	if err != nil {
		return lookup{}, err
	}
	found := lookup{joinIn: namespaces[len(namespaces)-1]}
	for _, namespace := range namespaces {
		secret := &corev1.Secret{}
		switch err := r.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret); {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && found.secret != nil:
		case err != nil:
			return lookup{}, fmt.Errorf("reading the Secret of cluster %s: %w", name, err)
		case found.secret != nil && isMember(secret):
			found.duplicate = secret
		case found.secret == nil && (isMember(secret) || namespace == found.joinIn):
			found.secret = secret
		}
	}
	return found, nil
}

// secretToDelete returns the Secret of a member, or nil. It fails if another would take its place.
func (r *Registry) secretToDelete(ctx context.Context, name string) (*corev1.Secret, error) {
	found, err := r.lookUp(ctx, name)
	switch {
	case err != nil || !isMember(found.secret):
		return nil, err
	case found.duplicate != nil:
		return nil, fmt.Errorf("cluster %s has a second Secret, which would keep it a member; first run: kubectl delete secret %[1]s -n %s", name, found.duplicate.Namespace)
	}
	return found.secret, nil
}

func isMember(secret *corev1.Secret) bool {
	if secret == nil {
		return false
	}
	_, is := secret.Labels[cluster.LabelCredentialType]
	return is
}

// Registrations returns the members by name.
func (r *Registry) Registrations(ctx context.Context) ([]cluster.Registration, error) {
	return cluster.ListRegistrations(ctx, r.Client, r.Namespace)
}

// Names is only for hints, so an error gives none.
func (r *Registry) Names(ctx context.Context) (names []string) {
	all, _ := r.Registrations(ctx)
	for _, member := range all {
		names = append(names, member.Name)
	}
	return names
}

func (r *Registry) absent(ctx context.Context, name string) error {
	namespaces, err := cluster.SecretNamespaces(ctx, r.Client, r.Namespace)
	if err != nil {
		return err
	}
	return fmt.Errorf("there is no cluster %q in namespace %s%s", name, strings.Join(namespaces, " or "), report.Suggestion(name, r.Names(ctx)))
}

// LabelEdit has the labels to set, and the keys to remove.
type LabelEdit struct {
	Set    map[string]string
	Remove []string
}

// ParseLabels reads KEY=VALUE and KEY-.
func ParseLabels(words []string) (LabelEdit, error) {
	edit := LabelEdit{Set: map[string]string{}}
	for _, word := range words {
		key, value, sets := strings.Cut(word, "=")
		removes := false
		if !sets {
			key, removes = strings.CutSuffix(word, "-")
		}
		_, repeated := edit.Set[key]
		switch problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); {
		case !sets && !removes:
			return edit, fmt.Errorf("%q is neither KEY=VALUE nor KEY-", word)
		case len(problems) > 0:
			return edit, fmt.Errorf("%q is not a valid label: %s", word, problems[0])
		case strings.HasPrefix(key, reservedPrefix):
			return edit, fmt.Errorf("the label %s is reserved, like all under %s", key, reservedPrefix)
		case repeated || slices.Contains(edit.Remove, key):
			return edit, fmt.Errorf("the label %s is given twice", key)
		case sets:
			edit.Set[key] = value
		default:
			edit.Remove = append(edit.Remove, key)
		}
	}
	return edit, nil
}

// Label edits a member's labels, and reports whether that changed any.
func (r *Registry) Label(ctx context.Context, name string, edit LabelEdit) (changed bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		found, err := r.lookUp(ctx, name)
		if err != nil {
			return err
		}
		before := found.secret
		if !isMember(before) {
			return r.absent(ctx, name)
		}
		after := before.DeepCopy()
		maps.Copy(after.Labels, edit.Set)
		for _, key := range edit.Remove {
			if _, has := after.Labels[key]; !has {
				r.Warn("cluster %s has no label %s", name, key)
			}
			delete(after.Labels, key)
		}
		changed = !maps.Equal(before.Labels, after.Labels)
		if !changed {
			return nil
		}
		return r.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	return changed, err
}
