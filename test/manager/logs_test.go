package manager

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

// A run with no cluster logs these, one of each severity, and exits.
const (
	infoLine    = "Starting mizzen-core"
	warningLine = "Flag --odd is unknown"
	errorLine   = "Exiting"
)

func logsOf(t *testing.T, flags ...string) (stderr string) {
	t.Helper()
	stdout, stderr, err := runToEnd(t, append(flags, "--odd")...)
	requireExitCode1(t, err)
	if stdout != "" {
		t.Errorf("standard output has %q", stdout)
	}
	return stderr
}

func readFile(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	testenv.Must(t, err)
	if len(paths) != 1 {
		t.Fatalf("%s matches %q", pattern, paths)
	}
	content, err := os.ReadFile(paths[0])
	testenv.Must(t, err)
	return string(content)
}

func hasOnce(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if n := len(regexp.MustCompile("(?m)"+pattern).FindAllString(text, -1)); n != 1 {
			t.Errorf("%q matches %d times in:\n%s", pattern, n, text)
		}
	}
}

func TestTextOnStandardError(t *testing.T) {
	t.Parallel()
	for flags, patterns := range map[string][]string{
		"":                 {`^I\d{4} .* run\.go:\d+\] "` + infoLine, `^W\d{4} .*` + warningLine, `^E\d{4} .*` + errorLine},
		"--dev-logs":       {infoLine, "^\x1b\\[36mI.*" + infoLine + "\"\x1b\\[0m version=", "^\x1b\\[33mW.*" + warningLine, errorLine, "^\x1b\\[31mE"},
		"--skip_headers":   {`^"` + infoLine},
		"--add_dir_header": {` app/run\.go:\d+\] "` + infoLine},
	} {
		hasOnce(t, logsOf(t, strings.Fields(flags)...), patterns...)
	}
}

func TestABacktraceAtALine(t *testing.T) {
	t.Parallel()
	plain := logsOf(t)
	lacks(t, plain, "goroutine 1 ")
	contains(t, logsOf(t, "--log_backtrace_at="+regexp.MustCompile(`run\.go:\d+`).FindString(plain)), "goroutine 1 ")
}

func TestALogFileGetsEveryLineOnce(t *testing.T) {
	t.Parallel()
	for flags, wantOnStderr := range map[string][]string{
		"":                          {errorLine},
		"--dev-logs":                {errorLine},
		"--logging-format=json":     {errorLine},
		"--stderrthreshold=WARNING": {warningLine, errorLine},
		"--alsologtostderr":         {infoLine, warningLine, errorLine},
	} {
		path := filepath.Join(t.TempDir(), "new", "core.log")
		stderr := logsOf(t, append(strings.Fields(flags), "--log-file-path="+path)...)
		hasOnce(t, readFile(t, path), infoLine, warningLine, errorLine)
		lacks(t, readFile(t, path), "\x1b")
		hasOnce(t, stderr, wantOnStderr...)
		if lines := strings.Count(stderr, "\n"); lines != len(wantOnStderr) {
			t.Errorf("%q leaves %d lines on standard error:\n%s", flags, lines, stderr)
		}
	}
}

func TestAFullLogFileIsSetAside(t *testing.T) {
	t.Parallel()
	old := strings.Repeat("x", 1<<20-10)
	for size, wantRotated := range map[string]bool{"1": true, "2": false, "0": false} {
		dir := t.TempDir()
		path := filepath.Join(dir, "core.log")
		testenv.Must(t, os.WriteFile(path, []byte(old), 0o600))
		logsOf(t, "--log-file-path="+path, "--log-file-max-size="+size)
		fresh, appended := strings.CutPrefix(readFile(t, path), old)
		contains(t, fresh, infoLine)
		if appended == wantRotated || wantRotated && readFile(t, filepath.Join(dir, "core-*.log")) != old {
			t.Errorf("at %s MiB, the old lines are not where they should be", size)
		}
	}
}

func TestALogFileThatCannotBeOpenedNamesItsFlag(t *testing.T) {
	t.Parallel()
	contains(t, logsOf(t, "--log-file-path="+t.TempDir()), "--log-file-path: ", "is a directory")
}

// klog buffers its own files, so these also show that logs are flushed on exit.
func TestTheFilesOfKlog(t *testing.T) {
	t.Parallel()
	const banner = "Log file created at"
	path := filepath.Join(t.TempDir(), "core.log")
	lacks(t, logsOf(t, "--logtostderr=false", "--log_file="+path), infoLine)
	hasOnce(t, readFile(t, path), banner, infoLine, errorLine)

	testenv.Must(t, os.WriteFile(path, []byte(strings.Repeat("x", 1<<20-10)), 0o600))
	logsOf(t, "--logtostderr=false", "--log_file="+path, "--log_file_max_size=1")
	if emptied := readFile(t, path); len(emptied) > 10000 {
		t.Errorf("the full file still has %d bytes", len(emptied))
	}

	dir := t.TempDir()
	logsOf(t, "--logtostderr=false", "--log_dir="+dir, "--one_output", "--skip_log_headers")
	infos := readFile(t, filepath.Join(dir, "*.log.INFO.*"))
	contains(t, infos, infoLine)
	lacks(t, infos, banner, errorLine)
	contains(t, readFile(t, filepath.Join(dir, "*.log.ERROR.*")), errorLine)
}

func TestEveryLineOfALifetimeIsJSON(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, s.electing("--logging-format=json", "--odd")...)
	waitRunning(t, s.createApp(t, "note"))
	m.Stop(t)
	var messages []string
	for line := range strings.Lines(m.Log(t)) {
		var entry struct{ Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Errorf("%v: %s", err, line)
		}
		messages = append(messages, entry.Msg)
	}
	// Lines of ours, of client-go and of controller-runtime.
	contains(t, strings.Join(messages, "\n"), infoLine, warningLine, "acquired lease", "Starting workers", "Stopped")
}

func TestVerbosity(t *testing.T) {
	t.Parallel()
	const debugLine, libraryLine = "Adding the Application controller", "Starting reflector"
	for flags, want := range map[string][2]bool{
		"":                                  {false, false},
		"--log-debug":                       {true, false},
		"--log-debug --logging-format=json": {true, false},
		"--log-debug -v 3":                  {true, true},
		"--vmodule=reflector=3":             {false, true},
	} {
		log := newSite(t).start(t, strings.Fields(flags)...).Log(t)
		if got := [2]bool{strings.Contains(log, debugLine), strings.Contains(log, libraryLine)}; got != want {
			t.Errorf("%q logs at levels 1 and 3: %v, want %v", flags, got, want)
		}
	}
}
