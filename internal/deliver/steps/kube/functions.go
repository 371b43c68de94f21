package kube

import (
	"context"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/deliver/steps/call"
)

const provider = "kube"

// Functions returns vela/kube and its flat spellings.
func Functions(a Access) call.Table {
	read, list := call.Of(a.read), call.Of(a.list)
	flatList := call.Renamed(list, "values", "list")
	table := call.Table{
		{Provider: provider, Function: "list"}:        list,
		{Provider: call.ProviderOp, Function: "list"}: flatList,
		{Provider: call.ProviderQL, Function: "list"}: flatList,
		{Provider: call.ProviderQL, Function: "read"}: read,
	}
	for name, f := range map[string]call.Function{
		"read": read, "apply": call.Of(a.applyOne), "apply-in-parallel": call.Of(a.applyMany), "patch": call.Of(a.patch), "delete": call.Of(a.delete),
	} {
		table[call.Name{Provider: provider, Function: name}] = f
		table[call.Name{Provider: call.ProviderOp, Function: name}] = f
	}
	return table
}

type objectResult struct {
	Value json.RawMessage `json:"value,omitempty"`
	Err   string          `json:"err,omitempty"`
}

func (a Access) read(ctx context.Context, c *call.Call, p target) (call.Reply, error) {
	ref, err := p.ref()
	if err != nil {
		return call.Reply{}, err
	}
	r := a.Reader(c)
	object, err := r.Get(ctx, ref)
	if IsAbsent(err) {
		// Templates look into value without asking for err first.
		asked, failure := json.Marshal(p.Value.Object)
		if failure != nil {
			return call.Reply{}, failure
		}
		return call.Answer(objectResult{Value: asked, Err: err.Error()}, false)
	}
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(objectResult{Value: object.JSON}, r.Sensitive)
}

type listParams struct {
	target
	Resource *Value `json:"resource"`
	Filter   filter `json:"filter"`
}

type listResult struct {
	Values struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	} `json:"values"`
	Err string `json:"err,omitempty"`
}

func (a Access) list(ctx context.Context, c *call.Call, p listParams) (call.Reply, error) {
	if p.Resource == nil {
		p.Resource = &p.Value
	}
	kind, err := p.Resource.kind(p.Cluster, p.Filter.Namespace)
	if err != nil {
		return call.Reply{}, err
	}
	options, err := p.Filter.options()
	if err != nil {
		return call.Reply{}, err
	}
	r := a.Reader(c)
	// PodList means Pod, but a kind may also have such a name of its own.
	if item := kind; strings.HasSuffix(kind.Kind, "List") {
		item.Kind = strings.TrimSuffix(kind.Kind, "List")
		if _, err := r.Resolve(item); !IsAbsent(err) {
			kind = item
		}
	}
	var result listResult
	listing, err := r.List(ctx, kind, options)
	if IsAbsent(err) {
		result.Err = err.Error()
	} else if err != nil {
		return call.Reply{}, err
	}
	values := &result.Values
	values.APIVersion, values.Kind = kind.GVK().GroupVersion().String(), listing.Kind.Kind+"List"
	values.Metadata.ResourceVersion, values.Items = listing.ResourceVersion, make([]json.RawMessage, len(listing.Objects))
	for i, object := range listing.Objects {
		values.Items[i] = object.JSON
	}
	return call.Answer(result, r.Sensitive)
}
