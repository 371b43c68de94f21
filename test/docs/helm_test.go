package docs_test

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/cli/values"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/test/testchart"
	"mizzen.dev/mizzen/test/testenv"
)

func checkHelm(t *testing.T, args []string) error {
	t.Helper()
	// With --help, Helm reads the subcommand and its flags, and does nothing. Without =, it would take the next word for the flag's value.
	helm := exec.CommandContext(t.Context(), testenv.Helm(t), append([]string{"--help=true"}, args...)...)
	helm.Env = []string{"HOME=" + t.TempDir()}
	if out, err := helm.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}

	var given values.Options
	flags := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringArrayVar(&given.Values, "set", nil, "")
	flags.StringArrayVar(&given.StringValues, "set-string", nil, "")
	flags.StringArrayVar(&given.JSONValues, "set-json", nil, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	settings, err := given.MergeValues(nil)
	if err != nil || len(settings) == 0 {
		return err
	}
	return checkValues(t, settings)
}

func chartDefaults(t *testing.T) (defaults map[string]any) {
	t.Helper()
	testenv.Must(t, yaml.Unmarshal([]byte(readFile(t, "charts/mizzen/values.yaml")), &defaults))
	return defaults
}

// checkValues is stricter than the chart, which tolerates an unknown key.
func checkValues(t *testing.T, settings map[string]any) error {
	t.Helper()
	if err := checkKeys("", settings, chartDefaults(t)); err != nil {
		return err
	}
	_, err := testchart.TryRender(t, testchart.Latest, testenv.SystemNamespace, settings)
	return err
}

func checkKeys(prefix string, settings, defaults map[string]any) error {
	for key, value := range settings {
		if _, known := defaults[key]; !known {
			return fmt.Errorf("the chart has no value %s%s", prefix, key)
		}
		given, _ := value.(map[string]any)
		// A map that is empty by default, and one of Kubernetes' own, take any keys.
		if known, _ := defaults[key].(map[string]any); len(known) > 0 && key != "resources" {
			if err := checkKeys(prefix+key+".", given, known); err != nil {
				return err
			}
		}
	}
	return nil
}
