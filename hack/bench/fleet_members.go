package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/test/fakemember"
)

const (
	fleetLabel = "fleet"
	// deadOneIn says how many members die in an outage.
	deadOneIn = 10
)

// members are fakes in this process.
type members []*fakemember.Member

// joinMembers returns the members that it has started, also with an error.
func joinMembers(ctx context.Context, hub *rest.Config, count int) (all members, _ error) {
	api, err := fakemember.CopyAPI(ctx, hub)
	if err != nil {
		return nil, err
	}
	secrets := kubernetes.NewForConfigOrDie(hub).CoreV1().Secrets(systemNamespace)
	for _, name := range names("member", 0, count) {
		m, err := fakemember.Start(api, namespace)
		if err != nil {
			return all, err
		}
		all = append(all, m)
		secret := m.Secret(systemNamespace, name)
		secret.Labels[fleetLabel] = "true"
		if _, err := secrets.Create(ctx, secret, metav1.CreateOptions{}); err != nil {
			return all, err
		}
	}
	return all, nil
}

func (all members) close() {
	for _, m := range all {
		m.Close()
	}
}

func (all members) wereProbed() bool {
	return !slices.ContainsFunc(all, func(m *fakemember.Member) bool { return m.Requests()["get /version"] == 0 })
}

// killSome takes the dead from all over the fleet. Half of them break off each connection, and half never answer.
func (all members) killSome() (living members) {
	for i, m := range all {
		switch (i + 1) % (2 * deadOneIn) {
		case deadOneIn:
			m.Die()
		case 0:
			m.Hang()
		default:
			living = append(living, m)
		}
	}
	return living
}

// requests adds up those that the controller has made so far.
func (all members) requests() map[string]int {
	sum := map[string]int{}
	for _, m := range all {
		for kind, count := range m.Requests() {
			sum[kind] += count
		}
	}
	return sum
}

// verify checks the objects of each Application on some member, and those of some Application on each member.
func (all members) verify(ctx context.Context, shops []string, version int) error {
	for i := range max(len(all), len(shops)) {
		member := &driver{kube: kubernetes.NewForConfigOrDie(all[i%len(all)].Config())}
		if err := member.verify(ctx, []string{shops[i%len(shops)]}, version); err != nil {
			return fmt.Errorf("on a member: %w", err)
		}
	}
	return nil
}

// membersCPU is that of this process, and so has the driver's too.
func membersCPU() time.Duration {
	own, _ := cpuOf(strconv.Itoa(os.Getpid()))
	return own
}
