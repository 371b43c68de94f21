package webhook

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/plan/window"
)

// validateWindow refuses what the CRD's schema cannot: a schedule, a time zone or a selector that cannot be read.
func validateWindow(_ context.Context, r request[extensions.DeliveryWindow], v *result) error {
	for _, mistake := range window.Parse(r.object).Mistakes {
		v.refuse(field.NewPath(mistake.Field), "%s", mistake.ErrorBody())
	}
	return nil
}
