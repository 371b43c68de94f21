package app

import (
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"mizzen.dev/mizzen/internal/external"
)

// holdingManager collects the runnables that are added to it. A running manager would start a controller at once, before the
// controller's watches are set up.
type holdingManager struct {
	ctrl.Manager
	held []ctrlmanager.Runnable
}

func (m *holdingManager) Add(runnable ctrlmanager.Runnable) error {
	m.held = append(m.held, runnable)
	return nil
}

// addLate adds controllers to a manager that is running.
func addLate(ctx context.Context, mgr ctrl.Manager, add func(ctrl.Manager) error) error {
	holding := &holdingManager{Manager: mgr}
	err := add(holding)
	for _, runnable := range holding.held {
		if err == nil {
			err = mgr.Add(runnable)
		}
	}
	return unlessStopping(ctx, err)
}

func unlessStopping(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// awaitKinds returns true once the kinds can be listed. Helm installs no CRD in an upgrade, and the rest must run without them.
func awaitKinds(ctx context.Context, mgr ctrl.Manager, feature string, failed func(error), lists ...client.ObjectList) bool {
	polls := external.NewPollLimiter[string]()
	for {
		var err error
		for _, list := range lists {
			err = errors.Join(err, mgr.GetAPIReader().List(ctx, list, client.Limit(1)))
		}
		if err == nil {
			return true
		}
		if failed != nil {
			failed(err)
		}
		if polls.NumRequeues(feature) == 0 && ctx.Err() == nil {
			klog.InfoS("A feature is off until its CRDs are installed and may be read", "feature", feature, "cause", err.Error())
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(polls.When(feature)):
		}
	}
}
