package health

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

// terraformHealth is healthy once the Terraform controller has applied this generation of this revision's Configuration.
func terraformHealth(in *Input) cueeval.StatusAnswer {
	var configuration struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   struct {
			ObservedGeneration int64 `json:"observedGeneration"`
			Apply              struct {
				State   string `json:"state"`
				Message string `json:"message"`
			} `json:"apply"`
		} `json:"status"`
	}
	for _, o := range in.Objects {
		if o.Trait != "" {
			continue
		}
		if err := json.Unmarshal(o.JSON, &configuration); err != nil {
			return cueeval.StatusAnswer{Message: "the Configuration's status cannot be read"}
		}
		if o.Sensitive {
			configuration.Status.Apply.Message = configuration.Status.Apply.State // Terraform's messages quote its variables
		}
	}
	status := configuration.Status
	upToDate := status.ObservedGeneration == configuration.Metadata.Generation &&
		configuration.Metadata.Labels[oam.LabelAppRevision] == render.RevisionLabel(in.AppRevision)
	return cueeval.StatusAnswer{Healthy: upToDate && status.Apply.State == "Available", Message: status.Apply.Message}
}
