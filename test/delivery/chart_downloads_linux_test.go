package delivery_test

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// listedVersion is an entry of an index, with as many fields as those of public repositories have.
const listedVersion = `  - annotations:
      category: Infrastructure
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: 1.0.%[2]d
    created: "2024-01-01T00:00:00Z"
    dependencies:
    - name: common
      repository: https://charts.example.com
      tags:
      - common
      version: 2.x.x
    description: A chart that is listed in many versions.
    keywords:
    - web
    - http
    maintainers:
    - name: Example
      url: https://example.com
    name: %[1]s
    urls:
    - files/%[1]s-1.0.%[2]d.tgz
    version: 1.0.%[2]d
`

func TestManyChartsOfALargeRepositoryTakeLittleMemory(t *testing.T) {
	const charts, indexBytes, mostMiB = 20, 3_900_000, 300
	s := newScene(t)
	server := testenv.NewChartServer(s, false, nil)
	index := bytes.NewBufferString("apiVersion: v1\nentries:\n")
	for i := range charts {
		name := fmt.Sprint("shop", i)
		server.Publish(s, name, "1.0.0", nil)
		fmt.Fprintf(index, "  %s:\n", name)
		for patch := 0; index.Len() < (i+1)*indexBytes/charts; patch++ {
			fmt.Fprintf(index, listedVersion, name, patch)
		}
	}
	server.Put("/index.yaml", index.Bytes())

	var apps []*v1beta1.Application
	for i := range charts {
		name := fmt.Sprint("shop", i)
		apps = append(apps, s.submit(name, component(name, "helmchart", fmt.Sprintf(`{chart: {source: %s, repoURL: %q, version: 1.0.0}}`, name, server.URL))))
	}
	for _, app := range apps {
		s.waitRunning(app)
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.manager.PID()))
	s.must(err)
	var peakKiB int
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &peakKiB)
	s.must(err)
	s.Logf("the manager's resident memory peaked at %d MiB", peakKiB>>10)
	s.equal("requests for the index", 1, server.IndexRequests())
	built, err := buildinfo.ReadFile(env.CoreBinary(s))
	s.must(err)
	if !slices.Contains(built.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) { // the race detector takes memory of its own
		s.equal("whether the memory stayed within its bound", true, peakKiB>>10 < mostMiB)
	}
}
