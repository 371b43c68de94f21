package members

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/util/retry"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// JoinRequest is a request to make a cluster a member.
type JoinRequest struct {
	Name, Alias string
	Labels      map[string]string
	Access      *Access
	// Replace lets an existing member get other credentials, and Move another address too.
	Replace, Move bool
	SkipCheck     bool
}

// Outcome is what a command has done, as it says so after the cluster's name.
type Outcome string

// The outcomes.
const (
	Joined    Outcome = "joined"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	Detached  Outcome = "detached"
	Abandoned Outcome = "abandoned"
)

// Join writes a member's Secret. Joining again with the same credentials only adds the labels and the alias.
func (r *Registry) Join(ctx context.Context, j JoinRequest) (outcome Outcome, err error) {
	var answered *version.Info
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		found, err := r.lookUp(ctx, j.Name)
		if err != nil {
			return err
		}
		existing := found.secret
		if err := j.mayOverwrite(existing); err != nil {
			return err
		}
		if answered == nil && !j.SkipCheck {
			answered, err = r.check(ctx, j)
			if err != nil {
				return err
			}
		}
		secret := j.secret(found.joinIn, existing, answered)
		switch {
		case existing == nil:
			outcome, err = Joined, r.Client.Create(ctx, secret)
		case equality.Semantic.DeepEqual(existing, secret):
			outcome = Unchanged
		default:
			outcome, err = Updated, r.Client.Update(ctx, secret)
		}
		if err != nil {
			return fmt.Errorf("writing the Secret of cluster %s: %w", j.Name, err)
		}
		return nil
	})
	if err == nil && outcome == Joined {
		r.warnOfSameAddress(ctx, j)
	}
	return outcome, err
}

func (j JoinRequest) mayOverwrite(existing *corev1.Secret) error {
	if existing == nil {
		return nil
	}
	before, _ := endpointOf("", cluster.RegistrationOf(existing).Endpoint) // one that is broken differs
	switch {
	case !isMember(existing):
		return fmt.Errorf("the Secret %s/%s is not a cluster's, and is left alone; choose another --name", existing.Namespace, j.Name)
	case !existing.DeletionTimestamp.IsZero():
		return fmt.Errorf("the Secret of cluster %s is being deleted; join once it is gone", j.Name)
	case before != j.Access.endpoint() && !j.Move:
		return fmt.Errorf("cluster %s is a member at %q, not %q. Choose another --name, or give --replace --move if this is the same cluster at a new address",
			j.Name, before, j.Access.endpoint())
	case !j.Replace && !maps.EqualFunc(existing.Data, j.Access.data, bytes.Equal):
		return fmt.Errorf("cluster %s is a member already; --replace gives it these credentials, and keeps its labels", j.Name)
	}
	return nil
}

func (j JoinRequest) secret(namespace string, existing *corev1.Secret, answered *version.Info) *corev1.Secret {
	secret := existing.DeepCopy()
	if existing == nil {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: j.Name}, Type: corev1.SecretTypeOpaque}
	}
	secret.Data, secret.Labels = maps.Clone(j.Access.data), labels.Merge(secret.Labels, j.Labels)
	secret.Labels[cluster.LabelCredentialType] = j.Access.credentialType
	if secret.Labels[cluster.LabelEndpointType] != cluster.EndpointConst {
		delete(secret.Labels, cluster.LabelEndpointType)
	}
	// kubectl's last-applied annotation would keep the old credentials.
	delete(secret.Annotations, corev1.LastAppliedConfigAnnotation)
	if j.Alias != "" {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, cluster.AnnotationAlias, j.Alias)
	}
	if text, err := json.Marshal(answered); err == nil && answered != nil {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, cluster.AnnotationVersion, string(text))
	}
	return secret
}

// check asks the member as the controller will. An address that is meant for the controller alone need not answer here.
func (r *Registry) check(ctx context.Context, j JoinRequest) (*version.Info, error) {
	secret, own := j.secret(r.Namespace, nil, nil), j.Access.ownEndpoint
	answer, err := cluster.Probe(ctx, cluster.RegistrationOf(secret), r.FleetOptions)
	if err == nil {
		return &answer, nil
	}
	failure := fmt.Sprintf("%s: %v", j.Access.endpoint(), err)
	if own != "" && own != j.Access.endpoint() {
		secret.Data[cluster.KeyEndpoint] = []byte(own)
		answer, err = cluster.Probe(ctx, cluster.RegistrationOf(secret), r.FleetOptions)
		if err == nil {
			r.Warn("the cluster was checked at %s, since the address that is stored fails from here: %s", own, failure)
			return &answer, nil
		}
		failure += fmt.Sprintf("; %s: %v", own, err)
	}
	return nil, fmt.Errorf("cluster %s was not joined: %s\nIf only the controller can reach it, give --skip-check", j.Name, failure)
}

func (r *Registry) warnOfSameAddress(ctx context.Context, j JoinRequest) {
	all, _ := r.Registrations(ctx) // joining needs no right to list
	for _, other := range all {
		if endpoint, _ := endpointOf("", other.Endpoint); other.Name != j.Name && endpoint == j.Access.endpoint() {
			r.Warn("cluster %s has the same address; an Application that is placed on both would deliver each object twice", other.Name)
		}
	}
}

// IsLoopback reports whether the stored address can only be reached from one machine.
func (a *Access) IsLoopback() bool {
	parsed, err := url.Parse(a.endpoint())
	return err == nil && a.data[cluster.KeyProxyURL] == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}
