package restrict

import (
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// defaultSystemNamespace has no quotas even where the definitions are kept elsewhere, since addons are installed in it.
const defaultSystemNamespace = "vela-system"

// QuotaIn returns the quota that applies in a namespace, or nil.
func (r Rules) QuotaIn(in Namespace, systemNamespace string) (*v1beta1.Quota, error) {
	if in.Name == systemNamespace || in.Name == defaultSystemNamespace {
		return nil, nil
	}
	for i, quota := range r.quotas {
		matched, err := in.matches(quota.NamespaceMatch)
		if err != nil {
			return nil, err
		}
		if !matched {
			continue
		}
		object, err := in.Read()
		if err != nil || object.Annotations[oam.AnnotationQuotaExempt] == "true" {
			return nil, err
		}
		return &r.quotas[i], nil
	}
	return nil, nil
}

// Usage counts the uses of one definition in a namespace.
type Usage struct {
	// Others are those of all other Applications. Before and After are those of the one that is being written.
	Others, Before, After int
}

// Against says why a write is refused, or else warned of, in words that follow the definition's name. An Application that adds
// no use is never refused, so that one can still be edited in a namespace that is over its limit.
func (u Usage) Against(quota *v1beta1.Quota) (refusal, warning string) {
	total := u.Others + u.After
	switch {
	case quota.Limit != nil && total > int(*quota.Limit) && u.After > u.Before:
		return fmt.Sprintf("would be over its quota in this namespace, with a use count of %d and a limit of %d", total, *quota.Limit), ""
	case quota.Warn == nil || total < int(*quota.Warn):
		return "", ""
	case quota.Limit == nil:
		return "", fmt.Sprintf("has a use count of %d in this namespace, and its quota warns from %d", total, *quota.Warn)
	default:
		return "", fmt.Sprintf("has a use count of %d in this namespace, and its quota has a limit of %d", total, *quota.Limit)
	}
}
