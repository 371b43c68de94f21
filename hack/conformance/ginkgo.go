package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// result is what became of a spec.
type result struct {
	spec spec
	// retried says that it passed only at the second try.
	passed, retried, leftOut bool
	// failure is that of the first try, with the path of its log.
	failure string
}

// specReport is the part of Ginkgo's JSON report that is read here.
type specReport struct {
	ContainerHierarchyTexts           []string
	LeafNodeType, LeafNodeText, State string
	Failure                           struct {
		Message  string
		Location struct {
			FileName   string
			LineNumber int
		}
	}
}

func (s specReport) spec() spec {
	return append(slices.Clone(s.ContainerHierarchyTexts), s.LeafNodeText)
}

func (s specReport) failure() string {
	if s.Failure.Message == "" {
		return ""
	}
	const enough = 400
	at := s.Failure.Location
	return fmt.Sprintf("%s:%d: %.*s", filepath.Base(at.FileName), at.LineNumber, enough, strings.Join(strings.Fields(s.Failure.Message), " "))
}

// list returns all specs of the suite, by name.
func (r *rig) list(ctx context.Context) (specs []spec, err error) {
	reports, _, err := r.ginkgo(ctx, "-ginkgo.dry-run")
	for _, report := range reports {
		if report.LeafNodeType == "It" {
			specs = append(specs, report.spec())
		}
	}
	slices.SortFunc(specs, slices.Compare)
	return specs, err
}

// runBatch runs specs in one process. It goes by their own results, since the AfterSuite of all processes but one fails.
func (r *rig) runBatch(ctx context.Context, batch []spec) (results []result, err error) {
	var args []string
	for _, s := range batch {
		args = append(args, "-ginkgo.focus="+regexp.QuoteMeta(s.String())+"$")
	}
	reports, log, err := r.ginkgo(ctx, args...)
	if err != nil {
		return nil, err
	}
	for _, s := range batch {
		outcome, failure := result{spec: s}, ""
		for _, report := range reports {
			if slices.Equal(report.spec(), s) || report.LeafNodeType == "BeforeSuite" {
				outcome.passed = outcome.passed || report.LeafNodeType == "It" && report.State == "passed"
				failure = cmp.Or(failure, report.failure())
			}
		}
		if !outcome.passed {
			outcome.failure = fmt.Sprintf("%s\n    See %s", cmp.Or(failure, "It did not run."), log)
		}
		results = append(results, outcome)
	}
	return results, nil
}

// ginkgo runs the suite's binary, and returns its reports and the path of its log.
func (r *rig) ginkgo(ctx context.Context, args ...string) (reports []specReport, log string, err error) {
	if ctx.Err() != nil {
		return nil, "", context.Cause(ctx)
	}
	name := fmt.Sprintf("specs-%03d", r.processes.Add(1))
	log, home := filepath.Join(r.logs, name+".log"), filepath.Join(r.state, name)
	output, err := os.Create(log)
	if err != nil {
		return nil, log, err
	}
	defer output.Close()
	if err := os.Mkdir(home, 0o700); err != nil {
		return nil, log, err
	}
	reportFile := filepath.Join(home, "report.json")
	cmd := r.hub.Command(r.suite.binary, append(args, "-test.timeout=0", "-ginkgo.seed=1", "-ginkgo.no-color", "-ginkgo.v", "-ginkgo.json-report="+reportFile)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(r.source, r.suite.folder), output, output
	cmd.Env = append(cmd.Env, "HOME="+home, "PATH="+r.programs()+string(filepath.ListSeparator)+os.Getenv("PATH"))
	if err := r.group.Adopt(cmd).Start(); err != nil {
		return nil, log, err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	_ = cmd.Wait() // the report says what has failed
	if ctx.Err() != nil {
		return nil, log, context.Cause(ctx)
	}
	var ofSuites []struct{ SpecReports []specReport }
	text, err := os.ReadFile(reportFile)
	if err == nil {
		err = json.Unmarshal(text, &ofSuites)
	}
	if err != nil {
		return nil, log, fmt.Errorf("%s gave no report (see %s): %w", r.suite.binary, log, err)
	}
	for _, each := range ofSuites {
		reports = append(reports, each.SpecReports...)
	}
	return reports, log, nil
}
