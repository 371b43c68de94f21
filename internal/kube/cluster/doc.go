// Package cluster connects to API servers: the fleet of member clusters, and the transport wrappers that every request passes
// through for time-outs, metrics and impersonation. The wrappers work below every client, so typed, dynamic and discovery
// requests are treated alike.
package cluster
