package live

import "github.com/tidwall/gjson"

// JobEnd says how a Job has ended. It is zero while the Job runs.
type JobEnd struct{ Succeeded, Failed bool }

// HasEnded reports whether the Job will start no more pods.
func (j JobEnd) HasEnded() bool { return j.Succeeded || j.Failed }

func jobEnd(spec, status gjson.Result) JobEnd {
	for _, condition := range status.Get("conditions").Array() {
		if condition.Get("status").Str != "True" {
			continue
		}
		switch condition.Get("type").Str {
		case "Failed", "FailureTarget":
			return JobEnd{Failed: true}
		case "Complete", "SuccessCriteriaMet":
			return JobEnd{Succeeded: true}
		}
	}
	// The count can come before the condition, and health policies go by it.
	return JobEnd{Succeeded: status.Get("active").Int() == 0 && status.Get("succeeded").Int() >= max(spec.Get("completions").Int(), 1)}
}
