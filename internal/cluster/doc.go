// Package cluster holds the transport wrappers that requests to an API server pass through: time-outs, metrics and
// impersonation. They work below every client, so typed, dynamic and discovery requests are treated alike.
package cluster
