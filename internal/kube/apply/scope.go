package apply

import (
	"errors"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// checkScope fails unless ref fits the scope that its kind has now. Its CRD may have been made again since the object was
// recorded, or since Permit judged it by its namespace.
func checkScope(objects *objcache.Cluster, ref live.Ref) error {
	switch namespaced, err := objects.IsNamespaced(ref); {
	case err != nil:
		return err
	case namespaced && ref.Namespace == "":
		objects.InvalidateKind(ref) // no request will tell when the scope changes back
		return errors.New("it has no namespace, and its kind needs one; if the kind's scope has changed, restart the workflow")
	case !namespaced && ref.Namespace != "":
		return errors.New("its kind has just turned out to have no namespaces")
	default:
		return nil
	}
}
