package cluster

import (
	"errors"
	"fmt"
)

// UnreachableError says that a member cannot be asked now. It says nothing of any object there.
type UnreachableError struct {
	Cluster string
	Cause   error
}

// Error does not change while the cause stays the same, so that status can hold it.
func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cluster %s is unreachable: %v", e.Cluster, e.Cause)
}

// IsUnreachable reports whether err is, or holds, an UnreachableError.
func IsUnreachable(err error) bool {
	_, is := errors.AsType[*UnreachableError](err)
	return is
}

// UnknownError says that no Secret registers a cluster. Its objects may well exist.
type UnknownError struct {
	Cluster string
	// Abandoned is set when someone has recorded that what is on the cluster is given up.
	Abandoned bool
}

func (e *UnknownError) Error() string {
	if e.Abandoned {
		return fmt.Sprintf("cluster %s has been abandoned", e.Cluster)
	}
	return fmt.Sprintf("cluster %s is not a member: join it, or give up what is on it with `mizzen cluster detach --abandon`", e.Cluster)
}

// IsUnknown reports whether err is, or holds, an UnknownError.
func IsUnknown(err error) bool {
	_, is := errors.AsType[*UnknownError](err)
	return is
}

// ErrDisabled is the cause for every member when there is no Fleet.
var ErrDisabled = errors.New("member clusters are off (--enable-cluster-gateway)")
