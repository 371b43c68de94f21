package webhook

import (
	"context"
	"regexp"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/tenancy"
)

// Identity says what is recorded of whoever writes an Application.
type Identity struct {
	withUser bool
	groups   *regexp.Regexp
}

// NewIdentity takes group patterns that are separated by commas, and in which * stands for any text.
func NewIdentity(withUser bool, groupPatterns string) *Identity {
	return &Identity{withUser: withUser, groups: wildcards(strings.Split(groupPatterns, ",")...)}
}

// annotations gives both keys, so that whatever the requester wrote in them is replaced or removed.
func (id *Identity) annotations(user authenticationv1.UserInfo) map[string]string {
	var groups []string
	for _, group := range user.Groups {
		// A name with a comma, or with space around it, would be read back as other groups.
		if id.groups.MatchString(group) && !strings.Contains(group, ",") && group == strings.TrimSpace(group) {
			groups = append(groups, group)
		}
	}
	stamp := map[string]string{oam.AnnotationUsername: "", oam.AnnotationGroup: strings.Join(groups, ",")}
	if id.withUser {
		stamp[oam.AnnotationUsername] = user.Username
	}
	return stamp
}

func (a *admitter) stampIdentity(ctx context.Context, r applicationRequest, v *result) error {
	app := r.object
	// Writers that change only finalizers, owners or shard keys, such as the garbage collector, do not become the author.
	if !changesSpec(r) && sameButForBookkeeping(app.Labels, r.old.Labels) && sameButForBookkeeping(app.Annotations, r.old.Annotations) {
		return nil
	}
	if self, err := a.isSelf(ctx, r.user); self || err != nil {
		return err
	}
	const key = oam.AnnotationServiceAccount
	if account := app.Annotations[key]; account != "" && (changesSpec(r) || account != r.old.Annotations[key]) {
		v.refuse(annotationsPath.Key(key), "an Application is delivered as its author (AuthenticateApplication); remove this annotation")
	}
	v.setMetadata("annotations", app.Annotations, a.Identity.annotations(r.user))
	return nil
}

func (a *admitter) isSelf(ctx context.Context, requester authenticationv1.UserInfo) (bool, error) {
	self, err := fact(a, "self", func() (authenticationv1.UserInfo, error) { return tenancy.WhoAmI(ctx, a.client, a.credentials) })
	return err == nil && requester.Username == self.Username, err
}
