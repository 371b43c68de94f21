package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/restrict"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Restricted is the first use of a type whose definition has restrictions.
type Restricted struct {
	Use
	restrict.Rules
}

// Violation is a use that is not allowed.
type Violation struct {
	Use
	// Reason follows the definition's name.
	Reason string
}

// Problem leaves out where the type is used.
func (v Violation) Problem() string {
	return fmt.Sprintf("%s %q %s", KindOf(v.Kind), v.Name(), v.Reason)
}

func (v Violation) Error() string { return v.blame(errors.New(v.Problem())).Error() }

// Describe puts violations into one message, which is empty if there are none.
func Describe(violations []Violation) string {
	texts := make([]string, len(violations))
	for i, violation := range violations {
		texts[i] = violation.Error()
	}
	return strings.Join(texts, "; ")
}

// Namespace returns a namespace that is read from the server at most once. The controller may not watch namespaces.
func Namespace(ctx context.Context, server client.Reader, name string) restrict.Namespace {
	return restrict.Namespace{Name: name, Read: sync.OnceValues(func() (*metav1.ObjectMeta, error) {
		namespace := &corev1.Namespace{}
		if err := server.Get(ctx, client.ObjectKey{Name: name}, namespace); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading namespace %s for the restrictions of a definition: %w", name, err)
		}
		return &namespace.ObjectMeta, nil
	})}
}

// Restrictions returns those that apply to the uses of an Application, once for each type. A missing definition has none.
func (c *Catalog) Restrictions(ctx context.Context, app *v1beta1.Application, uses []Use) (restricted []Restricted, _ error) {
	s := search{reader: c.reader, namespaces: slices.Compact([]string{app.Namespace, c.systemNamespace}), partial: revision.FollowsDefinitions(app)}
	for _, use := range distinct(uses) {
		if use.Kind == v1beta1.DefinitionWorkflowStep && slices.Contains(stepsWithoutDefinition, use.Type) {
			continue
		}
		definition, err := s.governing(ctx, use)
		if isMissing(err) {
			continue
		}
		if err != nil {
			return nil, use.blame(err)
		}
		if rules := restrict.Of(definition.Common.Restrictions, definition.Object.GetAnnotations()); !rules.IsZero() {
			restricted = append(restricted, Restricted{use, rules})
		}
	}
	return restricted, nil
}

// governing returns the definition whose restrictions count, which may be shared with a cache. For a pin that is the live
// definition beside its revision or, once that has been deleted, the revision itself.
func (s search) governing(ctx context.Context, use Use) (Definition, error) {
	var pinned Definition
	for _, namespace := range s.namespaces {
		if !use.Pinned() || pinned.Object != nil {
			break
		}
		revisions, err := s.revisions(ctx, namespace, use)
		if err != nil {
			return Definition{}, err
		}
		if picked := use.Pick(revisions, s.partial); picked != nil {
			pinned, _ = HeldBy(picked)
			s.namespaces = []string{namespace}
		}
	}
	live := Blank(use.Kind)
	err := s.get(ctx, KindOf(use.Kind), use.Name(), live, client.UnsafeDisableDeepCopy)
	if isMissing(err) && pinned.Object != nil {
		return pinned, nil
	}
	return View(live), err
}

// Violations returns the uses that a namespace may not make.
func Violations(restricted []Restricted, in restrict.Namespace) (violations []Violation, _ error) {
	for _, r := range restricted {
		reason, err := r.Refusal(in)
		if err != nil {
			return nil, err
		}
		if reason != "" {
			violations = append(violations, Violation{r.Use, reason})
		}
	}
	return violations, nil
}

// ViolationsBy returns the uses that the author of an Application has written, and that its namespace may not make.
func (c *Catalog) ViolationsBy(ctx context.Context, app *v1beta1.Application, in restrict.Namespace) ([]Violation, error) {
	uses, err := c.WrittenUses(ctx, app)
	if err != nil {
		return nil, err
	}
	restricted, err := c.Restrictions(ctx, app, uses)
	if err != nil {
		return nil, err
	}
	return Violations(restricted, in)
}

// AbstractUses returns the uses of abstract definitions, once for each type.
func AbstractUses(definitions *v1beta1.Definitions, uses []Use) (violations []Violation) {
	for _, use := range distinct(uses) {
		if reason := restrict.AbstractRefusal(definitions, use.Kind, use.Type); reason != "" {
			violations = append(violations, Violation{use, reason})
		}
	}
	return violations
}

func distinct(uses []Use) (first []Use) {
	seen := sets.New[variant]()
	for _, use := range uses {
		if !seen.Has(use.variant()) {
			seen.Insert(use.variant())
			first = append(first, use)
		}
	}
	return first
}
