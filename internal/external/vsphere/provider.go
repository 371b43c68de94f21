// Package vsphere is the provider of a vCenter's cluster modules, and finds VMs in its inventory.
package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/util/sets"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// The reasons that are vSphere's alone.
const (
	ReasonNotFound       = "ClusterModuleNotFound"
	ReasonAuthentication = "AuthenticationFailed"
	ReasonMembers        = "MembersRefused"
)

// DetailMembers is the key, among a module's details, of how many VMs it has.
const DetailMembers = "members"

// Type returns vSphere's entry among the types of provider.
func Type(resync time.Duration) external.Type {
	var turns sync.Map
	return external.Type{
		Resync: resync, NotFoundReason: ReasonNotFound,
		New: func(spec *extensions.ExternalProviderSpec, credentials map[string][]byte) (external.Provider, error) {
			turn, _ := turns.LoadOrStore(canonicalServer(spec.VSphere.Server), make(chan struct{}, 1))
			return newVCenter(spec.VSphere, credentials, turn.(chan struct{}))
		},
	}
}

// Parameters are those of an ExternalResource that is a cluster module.
type Parameters struct {
	// ComputeCluster and Members are managed object IDs, such as domain-c8 and vm-42.
	ComputeCluster string   `json:"computeCluster"`
	Members        []string `json:"members,omitempty"`
	// Module is the UUID of one that exists, to adopt or to read.
	Module string `json:"module,omitempty"`
}

// A module's ID is part of a URL.
var plainID = regexp.MustCompile(`^\w[\w:-]*$`)

func parametersOf(r external.Request) (p Parameters, err error) {
	if err := r.Decode(&p); err != nil {
		return p, err
	}
	if len(r.Inputs) > 0 || r.ParentID != "" {
		return p, invalid("a cluster module takes no secretInputs and no ownerRef")
	}
	for _, id := range append([]string{p.ComputeCluster, cmp.Or(p.Module, p.ComputeCluster)}, p.Members...) {
		if !plainID.MatchString(id) {
			return p, invalid("%q is no vSphere ID; parameters needs computeCluster, such as domain-c8, and members, such as vm-42", id)
		}
	}
	return p, nil
}

func invalid(format string, args ...any) error {
	return external.Invalid(extensions.ReasonInvalidParameters, format, args...)
}

func (v *VCenter) checkScope(computeCluster string) error {
	if len(v.scopes) > 0 && !slices.Contains(v.scopes, computeCluster) {
		return external.Invalid(extensions.ReasonNotAllowed, "compute cluster %s is not in the provider's allowedScopes", computeCluster)
	}
	return nil
}

// Account implements external.Provider.
func (v *VCenter) Account() string { return canonicalServer(v.address.Host) }

// Claim implements external.Provider.
func (v *VCenter) Claim(r external.Request) (external.Claim, error) {
	params, err := parametersOf(r)
	if err == nil {
		err = v.checkScope(params.ComputeCluster)
	}
	return external.Claim{Key: v.Account() + "/" + params.ComputeCluster, ID: params.Module, Assigned: true}, err
}

// Observe implements external.Provider. There is no way to get one module, so it asks for the members.
func (v *VCenter) Observe(ctx context.Context, r external.Request) (found external.Observation, err error) {
	params, err := parametersOf(r)
	if err != nil {
		return found, err
	}
	members, err := v.members(ctx, r.ID)
	if rest.IsStatusError(err, http.StatusNotFound) {
		return found, nil
	}
	if err == nil && !r.Ours {
		err = v.checkComputeCluster(ctx, r.ID, params.ComputeCluster)
	}
	return external.Observation{
		Exists: true, Differs: !members.Equal(sets.New(params.Members...)), Details: map[string]string{DetailMembers: strconv.Itoa(members.Len())},
	}, err
}

// checkComputeCluster keeps users from reaching a module outside the allowed scopes by giving its UUID.
func (v *VCenter) checkComputeCluster(ctx context.Context, module, computeCluster string) error {
	places, err := v.Modules(ctx)
	if err == nil && places[module] != computeCluster {
		return invalid("module %s is not in compute cluster %s", module, computeCluster)
	}
	return err
}

// Modules returns the compute cluster of every module. That is costly for a vCenter.
func (v *VCenter) Modules(ctx context.Context) (map[string]string, error) {
	places := map[string]string{}
	return places, v.call(ctx, func(ctx context.Context, s *session) error {
		all, err := s.modules.ListModules(ctx)
		for _, module := range all {
			places[module.Module] = module.Cluster
		}
		return err
	})
}

func (v *VCenter) members(ctx context.Context, module string) (sets.Set[string], error) {
	members := sets.New[string]()
	return members, v.call(ctx, func(ctx context.Context, s *session) error {
		vms, err := s.modules.ListModuleMembers(ctx, module)
		for _, vm := range vms {
			members.Insert(vm.Value)
		}
		return err
	})
}

// Apply implements external.Provider.
func (v *VCenter) Apply(ctx context.Context, r external.Request) (progress external.Progress, err error) {
	params, err := parametersOf(r)
	if err != nil {
		return progress, err
	}
	if r.ID != "" {
		return progress, v.setMembers(ctx, r.ID, sets.New(params.Members...))
	}
	sent := false
	err = v.call(ctx, func(ctx context.Context, s *session) (err error) {
		sent = true
		progress.ID, err = s.modules.CreateModule(ctx, types.ManagedObjectReference{Type: computeClusterType, Value: params.ComputeCluster})
		return err
	})
	if err == nil && !plainID.MatchString(progress.ID) {
		err = fmt.Errorf("vCenter has given the new module the ID %q", progress.ID)
	}
	if err != nil {
		failure := *external.Classify(err)
		failure.Final = !sent || isRefusal(err)
		return external.Progress{}, &failure
	}
	return progress, nil
}

// isRefusal reports whether vCenter has said that it did nothing. govmomi gives a 400 as text alone.
func isRefusal(err error) bool {
	refusals := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests}
	return strings.HasPrefix(err.Error(), "400 ") || slices.ContainsFunc(refusals, func(code int) bool { return rest.IsStatusError(err, code) })
}

// setMembers trusts only what it reads back: vCenter can answer 200 and have done some, or none.
func (v *VCenter) setMembers(ctx context.Context, module string, want sets.Set[string]) error {
	have, err := v.members(ctx, module)
	// One VM that is refused must not keep the others out, so the second round sends them one by one.
	for _, batch := range []int{want.Len() + have.Len(), 1} {
		if err != nil || have.Equal(want) {
			return err
		}
		for vms := range slices.Chunk(sets.List(have.SymmetricDifference(want)), batch) {
			if err := v.toggle(ctx, module, vms, have); err != nil {
				return err
			}
		}
		have, err = v.members(ctx, module)
	}
	if err != nil || have.Equal(want) {
		return err
	}
	return &external.Error{Reason: ReasonMembers, Message: fmt.Sprintf(
		"vCenter will not add or remove %s; a member must exist, and be in the module's compute cluster", strings.Join(sets.List(have.SymmetricDifference(want)), ", "))}
}

// toggle removes those of the VMs that are members, and adds the others.
func (v *VCenter) toggle(ctx context.Context, module string, vms []string, members sets.Set[string]) error {
	byMembership := map[bool][]mo.Reference{}
	for _, vm := range vms {
		byMembership[members.Has(vm)] = append(byMembership[members.Has(vm)], types.ManagedObjectReference{Type: "VirtualMachine", Value: vm})
	}
	return v.call(ctx, func(ctx context.Context, s *session) (err error) {
		if leaving := byMembership[true]; len(leaving) > 0 {
			_, err = s.modules.RemoveModuleMembers(ctx, module, leaving...)
		}
		if joining := byMembership[false]; len(joining) > 0 && err == nil {
			_, err = s.modules.AddModuleMembers(ctx, module, joining...)
		}
		return err
	})
}

// Delete implements external.Provider.
func (v *VCenter) Delete(ctx context.Context, r external.Request) (external.Progress, error) {
	server, computeCluster, _ := strings.Cut(r.Key, "/")
	if !v.Is(server) { // whose 404 would say nothing
		return external.Progress{}, external.Invalid(extensions.ReasonImmutable, "the module is on %s, and the provider is now for %s", server, v.Account())
	}
	if err := v.checkScope(computeCluster); err != nil {
		return external.Progress{}, err
	}
	return external.Progress{}, v.call(ctx, func(ctx context.Context, s *session) error {
		if err := s.modules.DeleteModule(ctx, r.ID); !rest.IsStatusError(err, http.StatusNotFound) {
			return err
		}
		return nil
	})
}

// Poll implements external.Provider. No call of a module goes on after its answer.
func (v *VCenter) Poll(context.Context, external.Request, extensions.Operation) (external.Progress, error) {
	return external.Progress{}, external.ErrOperationLost
}
