package options

import (
	"flag"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/config"
)

type logging config.Logging

func (o *logging) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Format, "logging-format", config.LogText, "The format of log lines: text or json.")
	fs.BoolVar(&o.Debug, "log-debug", false, "Log debug messages too. The same as -v=1, unless -v is higher.")
	fs.BoolVar(&o.Colour, "dev-logs", false, "Colour text logs on standard error by severity.")
	fs.StringVar(&o.File, "log-file-path", "", "Log to this file. Errors go to standard error as well.")
	fs.Uint64Var(&o.FileMaxMiB, "log-file-max-size", 1024,
		"The size, in MiB, at which the file of --log-file-path is set aside and a new one begun. One old file is kept. 0 means no limit.")
}

func (o *logging) validate() []error {
	return []error{oneOf("logging-format", o.Format, config.LogText, config.LogJSON)}
}

func (o *logging) warnings() []string {
	if o.Colour && (o.File != "" || o.Format == config.LogJSON) {
		return []string{"Flag --dev-logs is ignored: logs in a file or in JSON are never coloured."}
	}
	return nil
}

// addKlogFlags adds those of klog's flags that vela-core has. They set klog's globals as they are parsed.
func addKlogFlags(fs *pflag.FlagSet) {
	klogFlags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(klogFlags)
	for name, usage := range map[string]string{
		"v":                 "How much to log, from 0. From 8 the bodies of API requests are logged, Secrets included.",
		"vmodule":           "Values of -v for single source files, as in reflector=4,leader*=2. Text logs only.",
		"logtostderr":       "Log to standard error. Set it to false to use --log_file or --log_dir. Text logs only.",
		"alsologtostderr":   "When text logs go to a file, copy all of them to standard error.",
		"stderrthreshold":   "When text logs go to a file, copy this severity and worse to standard error: INFO, WARNING, ERROR (2) or FATAL.",
		"log_file":          "With --logtostderr=false, the file for text logs. It is emptied when full; --log-file-path keeps the old lines.",
		"log_file_max_size": "The size, in MiB, at which --log_file is full. 0 means no limit.",
		"log_dir":           "With --logtostderr=false, a folder that gets one file of text logs for each severity.",
		"one_output":        "Under --log_dir, write a line to the file of its own severity alone.",
		"skip_log_headers":  "Write no banner at the top of the files of --log_file and --log_dir.",
		"skip_headers":      "Leave severity, time and source file off text log lines.",
		"add_dir_header":    "Name the source file's folder too, in text log lines.",
		"log_backtrace_at":  "Add a stack trace to the text log line that comes from this FILE:LINE.",
	} {
		f := pflag.PFlagFromGoFlag(klogFlags.Lookup(name))
		f.Usage = usage
		fs.AddFlag(f)
	}
}
