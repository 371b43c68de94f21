package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/reference"
	"mizzen.dev/mizzen/internal/cli/tree"
)

// pollAll is the time between two looks at the Applications that -l selects. One list serves them all.
const pollAll = time.Second

// awaited is one of the Applications that status --wait -l waits for.
type awaited struct {
	inspect.Summary
	lastValid time.Time
	hasEnded  bool
}

// waitForAll returns when all are ready at the same look, or one has failed.
func (o *statusOptions) waitForAll(cmd *cobra.Command, targets []target) error {
	if !o.wait || o.watch || o.timeout < 0 {
		return usageError(cmd, errors.New("-l needs --wait and no --watch; to see several Applications, use mizzen list -l"))
	}
	all := make([]awaited, len(targets))
	for i, t := range targets {
		all[i].Name, all[i].lastValid = t.key.Name, time.Now()
	}
	if err := o.lookAtAll(cmd.Context(), cmd, targets[0], all); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	if o.timeout > 0 {
		defer time.AfterFunc(o.timeout, cancel).Stop()
	}
	isUnready := func(a awaited) bool { return a.State != inspect.Ready }
	hasFailed := func(a awaited) bool { return a.hasEnded && isUnready(a) }
	for slices.ContainsFunc(all, isUnready) && !slices.ContainsFunc(all, hasFailed) && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(pollAll):
			if err := o.lookAtAll(ctx, cmd, targets[0], all); err != nil && ctx.Err() == nil {
				warn(cmd, "trying again: %v", err)
			}
		}
	}
	if err := o.showAll(cmd, all); err != nil {
		return err
	}
	if i := slices.IndexFunc(all, hasFailed); i >= 0 {
		return fmt.Errorf("%s is %s: %s", all[i].Name, all[i].State, tree.OneLine(all[i].Cause))
	}
	if i := slices.IndexFunc(all, isUnready); i >= 0 {
		return exitError{exitTimeout, fmt.Errorf("%s is still %s after %s: %s", all[i].Name, all[i].State, o.timeout, tree.OneLine(all[i].Cause))}
	}
	return nil
}

// lookAtAll brings all up to date, and prints a line of progress for each that has changed.
func (o *statusOptions) lookAtAll(ctx context.Context, cmd *cobra.Command, in target, all []awaited) error {
	inspector, err := o.cluster.inspector(o.systemNamespace)
	if err != nil {
		return err
	}
	selector, err := labels.Parse(cmd.Flag("selector").Value.String())
	if err != nil {
		return err
	}
	list := &v1beta1.ApplicationList{}
	if err := in.client.List(ctx, list, client.InNamespace(in.key.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return err
	}
	byName := map[string]*v1beta1.Application{}
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	for i := range all {
		a := &all[i]
		next := inspect.Summary{Name: a.Name, Namespace: in.key.Namespace, State: inspect.Deleting, Cause: "it was deleted, or has lost the labels"}
		if app := byName[a.Name]; app != nil {
			next = inspector.Summarize(ctx, app)
		}
		if ctx.Err() != nil {
			return ctx.Err() // what was read after that is incomplete
		}
		a.hasEnded = hasEnded(next.State, &a.lastValid)
		if !a.hasEnded && (next.State != a.State || next.Cause != a.Cause) {
			fmt.Fprintln(cmd.ErrOrStderr(), tree.OneLine(fmt.Sprintf("%s is %s: %s", a.Name, next.State, next.Cause)))
		}
		a.Summary = next
	}
	return nil
}

func (o *statusOptions) showAll(cmd *cobra.Command, all []awaited) error {
	summaries, rows := make([]inspect.Summary, len(all)), [][]string{{"NAME", "STATE", "CAUSE"}}
	for i, a := range all {
		summaries[i], rows = a.Summary, append(rows, []string{a.Name, string(a.State), tree.OneLine(a.Cause)})
	}
	if o.output != formatText {
		return printData(cmd.OutOrStdout(), o.output, summaries)
	}
	return printText(cmd.OutOrStdout(), reference.Table(rows))
}
