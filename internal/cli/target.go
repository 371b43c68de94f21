package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/report"
	fleets "mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/audit"
)

// target is the Application that a command's argument names.
type target struct {
	client client.WithWatch
	key    client.ObjectKey
}

// takesApplication gives a command its one argument, with completion.
func (c *cluster) takesApplication(cmd *cobra.Command, run func(*cobra.Command, target) error) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return usageError(cmd, errors.New("name one Application"))
		}
		return nil
	}
	cmd.ValidArgsFunction = c.completeApplications
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t, err := c.target(args[0])
		if err != nil {
			return err
		}
		return run(cmd, t)
	}
	return cmd
}

// target takes a name, or what -o name prints.
func (c *cluster) target(name string) (t target, err error) {
	for _, kind := range []string{applicationResource, "applications", "application", "app"} {
		name = strings.TrimPrefix(name, kind+"/")
	}
	if strings.Contains(name, "/") {
		return t, fmt.Errorf("%q is not the name of an Application; give its namespace with -n", name)
	}
	t.client, err = c.client()
	if err != nil {
		return t, err
	}
	t.key.Name = name
	t.key.Namespace, err = c.namespace()
	return t, err
}

const applicationResource = "application.core.oam.dev"

// absentError means that there is no such Application.
type absentError struct{ message string }

func (e absentError) Error() string { return e.message }

func (t target) get(ctx context.Context) (*v1beta1.Application, error) {
	app := &v1beta1.Application{}
	switch err := t.client.Get(ctx, t.key, app); {
	case apierrors.IsNotFound(err):
		return nil, absentError{fmt.Sprintf("there is no Application %q in namespace %s%s", t.key.Name, t.key.Namespace, report.Suggestion(t.key.Name, t.applicationNames(ctx)))}
	case err != nil:
		return nil, explainMissingAPI(err)
	}
	return app, nil
}

// applicationNames lists the Applications of the namespace. The names are only for hints, so an error gives none.
func (t target) applicationNames(ctx context.Context) (names []string) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("ApplicationList"))
	if t.client.List(ctx, list, client.InNamespace(t.key.Namespace)) == nil {
		for _, app := range list.Items {
			names = append(names, app.Name)
		}
	}
	return names
}

func explainMissingAPI(err error) error {
	if meta.IsNoMatchError(err) {
		return errors.New("the cluster does not serve Applications; is Mizzen installed there?")
	}
	return err
}

func (c *cluster) completeApplications(cmd *cobra.Command, args []string, prefix string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	c.useShortTimeout()
	if t, err := c.target(""); err == nil && len(args) == 0 {
		for _, name := range t.applicationNames(cmd.Context()) {
			if strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeFrom completes a flag from the Application that the command line names.
func (c *cluster) completeFrom(values func(context.Context, *v1beta1.Application) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		c.useShortTimeout()
		if len(args) > 0 {
			if t, err := c.target(args[0]); err == nil {
				if app, err := t.get(cmd.Context()); err == nil {
					return values(cmd.Context(), app), cobra.ShellCompDirectiveNoFileComp
				}
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// inspector reads each definition only once, so a long-running command takes a new one for each poll.
func (c *cluster) inspector(systemNamespace string) (*inspect.Inspector, error) {
	reader, err := c.client()
	if err != nil {
		return nil, err
	}
	objects, err := c.objects()
	return &inspect.Inspector{
		Reader: reader, Cluster: objects, Definitions: inspect.Remembering(reader), SystemNamespace: systemNamespace,
		Fleet: func(ctx context.Context) (*fleets.Fleet, error) { return c.loadFleet(ctx, systemNamespace) },
	}, err
}

// updateStatus writes app's status, with a note of who has changed it from before. Admission, if it is on, has the last word on that.
func (t target) updateStatus(ctx context.Context, before, app *v1beta1.Application) error {
	review := &authenticationv1.SelfSubjectReview{}
	_ = t.client.Create(ctx, review) // an older API server does not say, and the name stays empty
	audit.Declare(&before.Status, app, review.Status.UserInfo.Username, time.Now())
	return t.client.Status().Update(ctx, app)
}
