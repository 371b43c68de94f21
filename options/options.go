// Package options turns the command line of mizzen-core into config.Settings.
//
// It takes all of vela-core's flags and feature gates, with their defaults, so that the image can be swapped.
// Those that do nothing here are listed in one table, in caveats.go, which drives both the warnings and the docs.
package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"

	"mizzen.dev/mizzen/config"
)

// section is one named flag set.
type section interface {
	addFlags(fs *pflag.FlagSet)
	// validate returns one entry for each rule, which is nil where the rule holds.
	validate() []error
}

// Options is one command line.
type Options struct {
	// Help and Version say that the user asked for that text, and for nothing to be started.
	Help, Version bool

	settings config.Settings
	gates    *gates
	sections []section
	sets     cliflag.NamedFlagSets
	all      *pflag.FlagSet
	unknown  []string
}

// New returns Options that hold every default.
func New() *Options {
	o := &Options{gates: newGates(), all: pflag.NewFlagSet("mizzen-core", pflag.ContinueOnError)}
	s := &o.settings
	s.Gates = o.gates.values

	o.add("server", (*server)(&s.Server))
	o.add("leader election", (*leaderElection)(&s.LeaderElection))
	o.add("Kubernetes client", (*client)(&s.Client))
	o.add("Application", (*application)(&s.Application))
	o.add("delivery", (*delivery)(&s.Delivery))
	o.add("workflow", (*workflow)(&s.Workflow))
	o.add("scoped policy", (*policies)(&s.Policies))
	o.add("outbound HTTP", (*outboundHTTP)(&s.HTTP))
	o.add("chart cache", (*chartCache)(&s.ChartCache))
	o.add("limit", (*limits)(&s.Limits))
	o.add("definition", (*definitions)(&s.Definitions))
	o.add("webhook", (*webhook)(&s.Webhook))
	o.add("authentication", (*authentication)(&s.Authentication))
	o.add("tenancy", (*tenancy)(&s.Tenancy))
	o.add("multi-cluster", (*clusters)(&s.Clusters))
	o.add("sharding", (*sharding)(&s.Sharding))
	o.add("runtime extension", (*runtimeExtensions)(&s.Extensions))
	o.add("on-demand operator", (*operators)(&s.Operators))
	o.add("external resource", (*externalResources)(&s.External))
	o.add("vSphere", (*vsphere)(&s.VSphere))
	o.add("logging", (*logging)(&s.Logging))
	o.add("feature gate", o.gates)
	addKlogFlags(o.sets.FlagSet("klog"))
	addInertFlags(o.sets.FlagSet("compatibility"))

	general := o.sets.FlagSet("general")
	general.BoolVarP(&o.Help, "help", "h", false, "Print this help and exit.")
	general.BoolVar(&o.Version, "version", false, "Print the version and exit.")

	for _, fs := range o.sets.FlagSets {
		o.all.AddFlagSet(fs)
	}
	o.all.VisitAll(func(f *pflag.Flag) { f.Usage = describe("--"+f.Name, f.Usage) })
	return o
}

func (o *Options) add(name string, s section) {
	s.addFlags(o.sets.FlagSet(name))
	o.sections = append(o.sections, s)
}

// FlagSets returns the flags, by section.
func (o *Options) FlagSets() cliflag.NamedFlagSets { return o.sets }

// Settings returns what the flags hold.
func (o *Options) Settings() config.Settings { return o.settings }

// Parse reads args. Its error has one line for each bad value, which names the flag.
func (o *Options) Parse(args []string) error {
	args, o.unknown = splitUnknown(o.all, args)

	var errs []error
	malformed := o.all.ParseAll(args, func(f *pflag.Flag, value string) error {
		errs = append(errs, o.set(f, value))
		return nil
	})
	errs = append(errs, malformed)
	for _, arg := range o.all.Args() {
		errs = append(errs, fmt.Errorf("unexpected argument %q: only flags are taken, and a switch is set with =, as in --dev-logs=false", arg))
	}
	for _, s := range o.sections {
		errs = append(errs, s.validate()...)
	}
	return errors.Join(errs...)
}

func (o *Options) set(f *pflag.Flag, value string) error {
	before := f.Value.String()
	err := o.all.Set(f.Name, value)
	if err != nil && f.Value.String() != before {
		// pflag zeroes a value that it cannot parse, which validation would report as a second fault.
		return errors.Join(err, f.Value.Set(before))
	}
	return err
}

// UnknownFlags returns the names of the flags that Parse has skipped.
func (o *Options) UnknownFlags() []string { return slices.Clone(o.unknown) }

// Warnings returns a sentence for each thing on the command line that will not do what its author expects.
// The first are those of UnknownFlags.
func (o *Options) Warnings() []string {
	var warnings []string
	for _, name := range o.unknown {
		warnings = append(warnings, fmt.Sprintf("Flag %s is unknown and is ignored; see --help.", name))
	}
	o.all.Visit(func(f *pflag.Flag) {
		if why, isInert := caveats["--"+f.Name]; isInert {
			warnings = append(warnings, fmt.Sprintf("Flag --%s is set. %s", f.Name, noEffect(why)))
		}
	})
	return slices.Concat(warnings, o.gates.warnings(), (*logging)(&o.settings.Logging).warnings())
}

// splitUnknown takes the flags that fs lacks, with their values, out of args. pflag can skip them too, but does not
// say which they were. Only names are returned, since a value may be a credential.
func splitUnknown(fs *pflag.FlagSet, args []string) (known, unknown []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return append(known, args[i:]...), unknown
		}
		if len(arg) < 2 || arg[0] != '-' {
			known = append(known, arg)
			continue
		}
		name, _, hasValue := strings.Cut(arg, "=")
		f := fs.Lookup(name[min(2, len(name)):])
		if arg[1] != '-' {
			f, hasValue = fs.ShorthandLookup(arg[1:2]), len(arg) > 2
		}
		valueMayFollow := !hasValue && i+1 < len(args)
		switch {
		case f == nil:
			unknown = append(unknown, name)
			if valueMayFollow && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
		case valueMayFollow && f.NoOptDefVal == "":
			known = append(known, arg, args[i+1])
			i++
		default:
			known = append(known, arg)
		}
	}
	return known, unknown
}
