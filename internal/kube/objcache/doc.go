// Package objcache is the controller's view of a cluster: the objects that Applications own, kept current by
// watches, and its own records.
//
// Both views include the controller's own writes before their watch events arrive. A view can still be behind
// other writers, so a write based on it carries a precondition.
package objcache
