package version

import (
	"runtime/debug"
	"testing"
)

func TestWhatGoRecorded(t *testing.T) {
	revision := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}}
	for name, tc := range map[string]struct {
		info                  debug.BuildInfo
		moduleVersion, commit string
	}{
		"a clone at a tag":    {debug.BuildInfo{Main: debug.Module{Version: "v0.2.0"}, Settings: revision}, "v0.2.0", "0123456789ab"},
		"a downloaded module": {debug.BuildInfo{Main: debug.Module{Version: "v0.2.0"}}, "v0.2.0", ""},
		"sources without git": {debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, "", ""},
	} {
		if moduleVersion, commit := recorded(&tc.info); moduleVersion != tc.moduleVersion || commit != tc.commit {
			t.Errorf("%s gives %q and %q, want %q and %q", name, moduleVersion, commit, tc.moduleVersion, tc.commit)
		}
	}
}
