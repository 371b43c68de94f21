package helm

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"

	"mizzen.dev/mizzen/test/testenv"
)

// The test runs itself again with an empty folder as its root, as the image has no time zone files.
func TestDateInZoneNeedsNoFiles(t *testing.T) {
	const rootVariable = "MIZZEN_TEST_EMPTY_ROOT"
	if root := os.Getenv(rootVariable); root != "" {
		if err := syscall.Chroot(root); err != nil {
			t.Skipf("the root cannot be changed: %v", err)
		}
		files := map[string]string{"templates/page.yaml": `hour: at {{ dateInZone "15:04" (toDate "2006-01-02T15Z07" "2024-01-01T00Z") "Asia/Tokyo" }}`}
		out, err := job{Archive: testenv.ChartArchive(t, "web", "1.0.0", files), KubeVersion: "v1.37.2", Release: common.ReleaseOptions{Name: "web"}}.run(&lookups{})
		testenv.Must(t, err)
		requireText(t, out.Manifest, "hour: at 09:00")
		return
	}
	self, err := os.Executable()
	testenv.Must(t, err)
	var output bytes.Buffer
	child := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdout, child.Stderr = []string{rootVariable + "=" + t.TempDir()}, &output, &output
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}}
	if err := child.Start(); err != nil {
		t.Skipf("this machine gives no user namespace: %v", err)
	}
	err = child.Wait()
	if bytes.Contains(output.Bytes(), []byte("--- SKIP")) {
		t.Skip(&output)
	}
	if err != nil {
		t.Errorf("%v:\n%s", err, &output)
	}
}
