package azure

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

const subscriptions = "/subscriptions/"

// subscription makes and checks IDs, whose case means nothing.
type subscription struct {
	id     string
	scopes []string
}

// absolute completes an ID that is given from the subscription down.
func (s subscription) absolute(id string) string {
	id = "/" + strings.Trim(id, "/")
	if !strings.HasPrefix(strings.ToLower(id), subscriptions) {
		id = subscriptions + s.id + id
	}
	return strings.TrimSuffix(id, "/")
}

func isWithin(id, scope string) bool {
	return strings.HasPrefix(strings.ToLower(id)+"/", strings.ToLower(scope)+"/")
}

func (s subscription) checkScope(id string) error {
	if !isWithin(id, subscriptions+s.id) {
		return external.Invalid(ReasonSubscriptionMismatch, "%s is not in the provider's subscription, %s", id, s.id)
	}
	if !slices.ContainsFunc(s.scopes, func(scope string) bool { return isWithin(id, s.absolute(scope)) }) {
		return external.Invalid(extensions.ReasonNotAllowed, "%s is in none of the provider's allowedScopes", id)
	}
	return nil
}

// resourceID takes a name with one part for each level of the type that the parent does not cover, as ARM's templates do.
func (s subscription) resourceID(parent, resourceType, name string) (string, error) {
	parent = s.absolute(parent)
	types, names := strings.Split(resourceType, "/"), strings.Split(name, "/")
	for field, parts := range map[string][]string{"type": types, "name": names, "parentID": strings.Split(parent[1:], "/")} {
		if i := slices.IndexFunc(parts, isNoSegment); i >= 0 {
			return "", invalid("parameters.%s has the part %q, which cannot stand in an Azure ID", field, parts[i])
		}
	}
	parsed, err := arm.ParseResourceID(parent)
	if err != nil || len(types) < 2 {
		return "", invalid("no ID can be made of the parent %q and the type %q", parent, resourceType)
	}
	id, levels := parent+"/providers/"+types[0], types[1:]
	switch above := parsed.ResourceType.String(); {
	case strings.EqualFold(resourceType, arm.ResourceGroupResourceType.String()):
		id = parent
		if !strings.EqualFold(above, arm.SubscriptionResourceType.String()) {
			return "", invalid("a resource group has no parent")
		}
	case isWithin(resourceType, above) && len(resourceType) > len(above):
		id, levels = parent, types[strings.Count(above, "/")+1:]
	}
	if len(names) != len(levels) {
		return "", invalid("parameters.name needs one part for each of %s, with slashes between them", strings.Join(levels, ", "))
	}
	for i := range levels {
		id += fmt.Sprintf("/%s/%s", levels[i], names[i])
	}
	return id, nil
}

// isNoSegment reports whether a part of an ID could be read by a server as a path to another resource.
func isNoSegment(part string) bool {
	return strings.Trim(part, ". ") == "" || strings.ContainsAny(part, `\%?#`) || strings.ContainsFunc(part, unicode.IsControl)
}
