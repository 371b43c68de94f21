package render

import "github.com/tidwall/gjson"

// ReadsLiveSecret reports whether the component's workload is a Secret that its template reads back as context.output,
// as one does that keeps a generated password.
func (r *Renderer) ReadsLiveSecret(in Input) bool {
	if gjson.GetBytes(in.LiveWorkload, "apiVersion").Str != "v1" || gjson.GetBytes(in.LiveWorkload, "kind").Str != "Secret" {
		return false
	}
	source, err := componentSource(in.Definitions, in.Component.Type)
	return err == nil && r.inspector.Usage(source).Context.Field("output") != nil
}
