package cli_test

import (
	"flag"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected files of the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mizzen": func() { os.Exit(cli.Main()) }})
}

// saveAsOnWindows writes FILE.utf16 as PowerShell's > would.
func saveAsOnWindows(ts *testscript.TestScript, _ bool, args []string) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	data, err := encoder.Bytes([]byte(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".utf16"), data, 0o600))
}

// serveChart publishes the script's folder chart/ behind a login, and puts the addresses of its servers into the files that it names.
func serveChart(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, names []string) {
		files, chart := map[string]string{}, os.DirFS(ts.MkAbs("chart"))
		ts.Check(fs.WalkDir(chart, ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path] = ts.ReadFile("chart/" + path)
			}
			return err
		}))
		repository := testenv.NewChartServer(t, false, testenv.RequireLogin("me", "sesame"))
		repository.Publish(t, "shop", "1.0.0", files)
		hangsUp := testenv.NewChartServer(t, false, func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
		addresses := strings.NewReplacer("$REPOSITORY", repository.URL, "$HANGS_UP", hangsUp.URL)
		for _, name := range names {
			ts.Check(os.WriteFile(ts.MkAbs(name), []byte(addresses.Replace(ts.ReadFile(name))), 0o600))
		}
	}
}

// TestScripts runs whole command lines, with no cluster and no kubeconfig.
func TestScripts(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Abs("../../definitions/examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"windows": saveAsOnWindows, "charts": serveChart(t)},
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("ROOT", testenv.Root())
			return nil
		},
	})
}

// TestScriptsWithACluster has a real API server that holds the built-in definitions, and no controller.
func TestScriptsWithACluster(t *testing.T) {
	t.Parallel()
	cluster := testenv.New(t, testenv.Options{Definitions: true})
	kubeconfig := testenv.Kubeconfig(t, cluster.Config)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/cluster",
		Setup: func(env *testscript.Env) error {
			env.Setenv("KUBECONFIG", kubeconfig)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("KUBECTL", filepath.Join(cluster.Assets, "kubectl"))
			return nil
		},
	})
}
