package egress

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
)

const (
	labelConfigType = "config.oam.dev/type"
	// firstListWait is how long a request waits for the ConfigMaps to be read at start-up.
	firstListWait = 2 * time.Second
)

// ConfigMaps follows the ConfigMaps that hold deny lists. It is a runnable for a controller manager.
type ConfigMaps struct {
	namespace string
	informer  cache.Controller
	fixed     DenyList
	invalid   func(*corev1.ConfigMap, error)

	mu sync.Mutex
	// valid has the entries of each ConfigMap's last version without a fault, and current those of the present version.
	valid, current map[string]DenyList
	all            DenyList
}

// NewConfigMaps follows those of a namespace that have a type. What they list is added to fixed. invalid is told of each version with a bad entry.
func NewConfigMaps(core cache.Getter, namespace, configType string, fixed DenyList, invalid func(*corev1.ConfigMap, error)) *ConfigMaps {
	c := &ConfigMaps{namespace: namespace, fixed: fixed, invalid: invalid, all: fixed, valid: map[string]DenyList{}, current: map[string]DenyList{}}
	selectByType := func(o *metav1.ListOptions) { o.LabelSelector = labels.Set{labelConfigType: configType}.String() }
	_, c.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(core, "configmaps", namespace, selectByType),
		ObjectType:    &corev1.ConfigMap{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { c.read(object.(*corev1.ConfigMap)) },
			UpdateFunc: func(_, object any) { c.read(object.(*corev1.ConfigMap)) },
			DeleteFunc: func(object any) {
				name, _ := cache.DeletionHandlingObjectToName(object) // an informer's objects have names
				c.forget(name.Name)
			},
		},
	})
	return c
}

// Start blocks until ctx ends.
func (c *ConfigMaps) Start(ctx context.Context) error {
	c.informer.RunWithContext(ctx)
	return nil
}

// NeedLeaderElection is false, so that a standby has the lists when it takes over.
func (c *ConfigMaps) NeedLeaderElection() bool { return false }

// DenyList implements DenyLists.
func (c *ConfigMaps) DenyList(ctx context.Context) (DenyList, error) {
	ctx, cancel := context.WithTimeout(ctx, firstListWait)
	defer cancel()
	if !cache.WaitForCacheSync(ctx.Done(), c.informer.HasSynced) {
		return DenyList{}, fmt.Errorf("the deny lists in the ConfigMaps of namespace %s have not been read yet", c.namespace)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.all, nil
}

// read keeps the earlier entries of a ConfigMap while it has a fault, since a typo must not allow a server.
func (c *ConfigMaps) read(object *corev1.ConfigMap) {
	var list DenyList
	var faults error
	for _, key := range []string{"denyHosts", "denyCIDRs"} {
		part, err := ParseDenyList("ConfigMap "+object.Namespace+"/"+object.Name, object.Data[key])
		list = JoinDenyLists(list, part)
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("%s: %w", key, err))
		}
	}
	if faults != nil {
		defer c.invalid(object, faults)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if faults == nil {
		c.valid[object.Name] = list
	} else {
		list = JoinDenyLists(list, c.valid[object.Name])
	}
	c.current[object.Name] = list
	c.join()
}

func (c *ConfigMaps) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.valid, name)
	delete(c.current, name)
	c.join()
}

// join goes by name, so that a refusal always names the same ConfigMap.
func (c *ConfigMaps) join() {
	lists := []DenyList{c.fixed}
	for _, name := range slices.Sorted(maps.Keys(c.current)) {
		lists = append(lists, c.current[name])
	}
	c.all = JoinDenyLists(lists...)
}
