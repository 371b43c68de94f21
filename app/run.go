package app

import (
	"context"
	"errors"

	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/process/logging"
	"mizzen.dev/mizzen/internal/process/version"
	"mizzen.dev/mizzen/options"
)

// run starts everything, in order, and returns once ctx has ended and all has stopped.
func run(ctx context.Context, o *options.Options) (err error) {
	defer func() {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = nil // Being told to stop during start-up is no failure.
		}
	}()

	tuneGC()
	config.Store(o.Settings())
	s := config.Current()
	if err := startLogging(s.Logging, o.Warnings()); err != nil {
		return err
	}
	api, err := connect(s.Client)
	if err != nil {
		return err
	}
	var servers endpoints
	defer servers.close()
	if err := servers.serveProfiles(s.Server.ProfilingAddr); err != nil {
		return err
	}
	fleet, stopFleet, err := startFleet(ctx, api, s)
	if err != nil {
		return err
	}
	defer stopFleet()
	s = applyGates(s)
	mgr, err := newManager(ctx, api, s)
	if err != nil {
		return err
	}
	if err := servers.serveMetrics(s.Server.MetricsAddr); err != nil {
		return err
	}
	if err := servers.serveProbes(s.Server.HealthAddr, mgr.readyChecks(ctx, s)); err != nil {
		return err
	}
	evaluator, stopEvaluators, err := startEvaluators(s)
	if err != nil {
		return err
	}
	defer stopEvaluators()
	templates, err := newTemplates(ctx, mgr, fleet, evaluator, s)
	if err != nil {
		return err
	}
	if err := addShards(mgr, s); err != nil {
		return err
	}
	sealer, err := loadSealer(ctx, mgr, s)
	if err != nil {
		return err
	}
	if err := addWebhooks(ctx, mgr, templates, sealer, s); err != nil {
		return err
	}
	if err := addControllers(mgr, api.resumes, fleet, templates, sealer, s); err != nil {
		return err
	}
	if err := runPreStartHooks(ctx, mgr, s); err != nil {
		return err
	}
	return mgr.run(ctx)
}

func startLogging(s config.Logging, warnings []string) error {
	err := logging.Start(logging.Options{
		Debug: s.Debug, JSON: s.Format == config.LogJSON, Colour: s.Colour, File: s.File, FileMaxMiB: s.FileMaxMiB,
	})
	if err != nil {
		return err
	}
	klog.InfoS("Starting mizzen-core", "version", version.Version, "commit", version.Commit)
	for _, warning := range warnings {
		klog.Warning(warning)
	}
	return nil
}

// applyGates returns the settings as the feature gates change them.
func applyGates(s config.Settings) config.Settings {
	if s.Gates.Enabled(config.ApplyOnce) {
		// With no drift to repair, there is little for a resync to do.
		s.Application.ResyncPeriod = s.Client.InformerSyncPeriod
	}
	return s
}
