package main

import (
	"context"
	"errors"
	"log"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	singleSamples = 9
	lateSamples   = 3
	lateSpacing   = 2 * time.Second
	// repairLimit spares the wait for a controller that repairs only at its resync.
	repairLimit = 20 * time.Second
)

type latencies struct {
	single, late time.Duration
	// repair is 0 if the object was not back within repairLimit.
	repair time.Duration
}

func (d *driver) timeLatencies(ctx context.Context, lateAfter time.Duration) (l latencies, err error) {
	singles, took := names("single", 0, singleSamples), make([]time.Duration, singleSamples)
	for i, name := range singles {
		took[i], err = d.rollOut(ctx, []string{name}, 1)
		if err != nil {
			return l, err
		}
	}
	l.single = median(took)
	l.late, err = d.timeLateOnes(ctx, lateAfter)
	if err != nil {
		return l, err
	}
	l.repair, err = d.timeRepair(ctx, singles[len(singles)-1]+"-front")
	return l, err
}

// timeLateOnes lets the samples wait side by side. They begin apart, so that the controller works on one at a time.
func (d *driver) timeLateOnes(ctx context.Context, after time.Duration) (time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	took := make([]time.Duration, lateSamples)
	for i, name := range names(latePrefix, 0, lateSamples) {
		group.Go(func() (err error) {
			pause(ctx, time.Duration(i)*lateSpacing)
			took[i], err = d.timeLate(ctx, name, after)
			return err
		})
	}
	err := group.Wait()
	return median(took), err
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// timeLate counts from just before the last workload is reported ready.
func (d *driver) timeLate(ctx context.Context, name string, after time.Duration) (time.Duration, error) {
	if err := d.submit(ctx, []string{name}, 1); err != nil {
		return 0, err
	}
	pause(ctx, after)
	var start time.Time
	for _, workload := range []string{name + "-mail", name + "-front"} {
		deployment, err := d.kube.AppsV1().Deployments(namespace).Get(ctx, workload, metav1.GetOptions{})
		start = time.Now()
		if err == nil {
			err = d.makeReady(ctx, deployment)
		}
		if err != nil {
			return 0, err
		}
	}
	err := d.awaitRunning(ctx, []string{name}, 1)
	return time.Since(start), err
}

func (d *driver) timeRepair(ctx context.Context, name string) (time.Duration, error) {
	limited, cancel := context.WithTimeout(ctx, repairLimit)
	defer cancel()
	services := d.kube.CoreV1().Services(namespace)
	events, err := services.Watch(limited, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		return 0, err
	}
	defer events.Stop()
	<-events.ResultChan() // the Service as it is
	start := time.Now()
	if err := services.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return 0, err
	}
	for event := range events.ResultChan() {
		if event.Type == watch.Added {
			return time.Since(start), nil
		}
	}
	if limited.Err() == nil {
		return 0, errors.New("the watch of the deleted Service has ended early")
	}
	log.Printf("The deleted Service was not back within %s", repairLimit)
	return 0, context.Cause(ctx)
}
