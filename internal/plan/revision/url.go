package revision

import "net/url"

// PublicURL returns an address without the parts that carry credentials: its user, query and fragment.
func PublicURL(address string) string {
	parsed, err := url.Parse(address)
	switch {
	case err != nil:
		return ""
	case parsed.User == nil && parsed.RawQuery == "" && parsed.Fragment == "":
		return address // printing it might respell it, which would change the objects that carry it
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path, RawPath: parsed.RawPath}).String()
}
