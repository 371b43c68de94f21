package app

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"mizzen.dev/mizzen/config"
)

const addonRegistryRetry = 30 * time.Second

// addonRegistry is an entry of the ConfigMap in which KubeVela's tools look for addons.
type addonRegistry struct {
	Name string `json:"name"`
	Helm struct {
		URL string `json:"url"`
	} `json:"helm"`
}

// addAddonRegistry has the leader create that ConfigMap if it is missing. The chart cannot own it: the tools edit it in place,
// and each upgrade would undo that.
func addAddonRegistry(mgr ctrl.Manager, s config.Settings) error {
	if s.Definitions.AddonRegistry == "" || !s.Sharding.IsMaster() {
		return nil
	}
	first := addonRegistry{Name: "KubeVela"}
	first.Helm.URL = s.Definitions.AddonRegistry
	registries, err := json.Marshal(map[string]addonRegistry{first.Name: first})
	if err != nil {
		return err
	}
	create := func(ctx context.Context) (done bool, _ error) {
		err := client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Definitions.SystemNamespace, Name: "vela-addon-registry"},
			Data:       map[string]string{"registries": string(registries)},
		}))
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Could not create the ConfigMap of addon registries (--addon-registry)")
		}
		return err == nil, nil
	}
	return mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
		return unlessStopping(ctx, wait.PollUntilContextCancel(ctx, addonRegistryRetry, true, create))
	}))
}
