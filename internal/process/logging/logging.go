// Package logging points klog and controller-runtime, and so every library, at one log stream.
package logging

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"gopkg.in/natefinch/lumberjack.v2"
	logsapi "k8s.io/component-base/logs/api/v1"
	logsjson "k8s.io/component-base/logs/json"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Options choose the stream. With none set, klog's own flags decide.
type Options struct {
	// Debug raises the verbosity to 1, if it is lower.
	Debug bool
	JSON  bool
	// Colour applies only to text on standard error.
	Colour bool
	// File takes the place of standard error, which then gets errors alone.
	File string
	// FileMaxMiB is the size at which File is rotated; 0 means never.
	FileMaxMiB uint64
}

// Start sets up the logging of this process. Call it once, before other goroutines log, and klog.Flush before exiting.
func Start(o Options) error {
	klogFlags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(klogFlags)
	verbosity := klogFlags.Lookup("v").Value.(flag.Getter).Get().(klog.Level)
	if o.Debug {
		verbosity = max(verbosity, 1)
	}
	overrides := map[string]string{"v": strconv.Itoa(int(verbosity))}

	var file io.Writer
	if o.File != "" {
		var err error
		file, err = openRotating(o.File, o.FileMaxMiB)
		if err != nil {
			return fmt.Errorf("--log-file-path: %w", err)
		}
	}
	switch {
	case o.JSON:
		logAsJSON(verbosity, file)
	case file != nil:
		klog.SetOutput(file)
		// Without one_output, klog writes an error once for each severity up to its own.
		overrides["logtostderr"], overrides["one_output"] = "false", "true"
	case o.Colour:
		logInColour(os.Stderr)
		overrides["logtostderr"], overrides["one_output"] = "false", "true"
		overrides["alsologtostderr"], overrides["stderrthreshold"], overrides["log_file"] = "false", "FATAL", ""
	}

	var errs []error
	for name, value := range overrides {
		errs = append(errs, klogFlags.Set(name, value))
	}
	ctrllog.SetLogger(klog.Background())
	return errors.Join(errs...)
}

// openRotating opens the file at once, so that a bad path stops start-up. Writes to it are not buffered.
func openRotating(path string, maxMiB uint64) (io.Writer, error) {
	if maxMiB == 0 || maxMiB > math.MaxInt32 {
		maxMiB = math.MaxInt32
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// Rotation would rename a folder, a pipe or /dev/stdout.
		return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	file := &lumberjack.Logger{Filename: path, MaxSize: int(maxMiB), MaxBackups: 1}
	_, err := file.Write(nil)
	return file, err
}

func logAsJSON(verbosity klog.Level, file io.Writer) {
	var infos, errs io.Writer = os.Stderr, os.Stderr
	if file != nil {
		infos, errs = file, io.MultiWriter(os.Stderr, file)
	}
	logger, _ := logsjson.NewJSONLogger(logsapi.VerbosityLevel(max(verbosity, 0)), logsjson.AddNopSync(infos), logsjson.AddNopSync(errs), nil)
	klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))
}
