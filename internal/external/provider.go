// Package external has the interface of providers of outside resources, and what the controllers of Mizzen's own kinds have in common.
package external

import (
	"context"
	"encoding/json"
	"time"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// Provider reaches one account of an outside system. The controller decides what is to be done and keeps every record, so a
// provider never sleeps, never retries and never writes a Kubernetes object. It is called for several resources at once.
//
// Each reconcile calls Claim, then Poll if an operation is under way and Observe if none is, and then at most one of Apply and Delete.
// The process may die between any two calls, and the last one is then repeated.
//
// Return an *Error to say how a failure is to be shown and retried. Any other error is a Warning with the reason Failed.
// A message should be the cause alone, and the same each time, since every change of it is written to status.
//
// To add a provider, give ExternalProviderSpec a section and register a Type under its name in package app.
type Provider interface {
	// Account names what the system's limits apply to. Providers with the same account share workers and the rate bucket.
	Account() string
	// Claim checks the parameters against the provider's scopes, and says which resource they name. It calls nothing.
	// It is left out during deletion, so Delete must check the scope of Request.ID or Request.Key itself.
	Claim(Request) (Claim, error)
	// Observe reads the resource of Request.ID. Only a definite answer may give Exists false.
	Observe(context.Context, Request) (Observation, error)
	// Apply creates the resource or makes it as the parameters say. It must be safe to repeat, unless Request.ID is empty.
	// Then it is to create the resource and return its ID, and leave all else to the next call.
	Apply(context.Context, Request) (Progress, error)
	// Delete removes the resource of Request.ID. One that does not exist is done.
	Delete(context.Context, Request) (Progress, error)
	// Poll asks once about an operation that Apply or Delete has started, perhaps in another process. After an error the
	// operation is asked about again, unless the error is ErrOperationLost or has Final set.
	Poll(context.Context, Request, extensions.Operation) (Progress, error)
	// Close is called when the provider's settings have changed. Calls may still be under way.
	Close()
}

// Type is a kind of outside system.
type Type struct {
	// New calls nothing. credentials is the data of the Secret that the spec names, if it names one.
	New func(spec *extensions.ExternalProviderSpec, credentials map[string][]byte) (Provider, error)
	// Resync is how often a resource that is ready is observed.
	Resync time.Duration
	// NotFoundReason is given for a resource that does not exist and may not be created.
	NotFoundReason string
}

// Request is one ExternalResource, as a provider sees it.
type Request struct {
	Parameters json.RawMessage
	// ParentID is the ID of the resource that spec.ownerRef names.
	ParentID string
	// ID is empty for Claim, and for the Apply that creates a resource whose ID the system assigns.
	ID string
	// Key is that of the Claim which is on record, if any.
	Key string
	// Ours is false for a resource that is only read, or is about to be created or adopted.
	Ours   bool
	Inputs []Input
	// DeleteContents lets Delete take along resources that it finds inside this one.
	DeleteContents bool
	// Outputs are what Observe is to return.
	Outputs []extensions.Output
}

// Input is a secret value, and the JSON pointer to its place.
type Input struct {
	Pointer string
	Value   []byte
}

// Claim is the resource that parameters name.
type Claim struct {
	// Key is made of all that cannot change in a resource's life. It is shown to users.
	Key string
	// ID may be empty if Assigned is set.
	ID string
	// Assigned says that the system picks the ID, so that a resource which is created anew gets another.
	Assigned bool
}

// Observation is a resource as it is now.
type Observation struct {
	Exists bool
	// Busy says what the system is doing to the resource, if it should be left alone for now.
	Busy string
	// Differs is set if the provider can tell that Apply is needed.
	Differs bool
	// Fingerprint is for providers that cannot tell that. It holds the fields that the parameters set, as the system reports them. If it changes
	// from what it was after the last Apply, the resource has drifted. Only a hash of it is stored.
	Fingerprint []byte
	// Outputs has a value for each of Request.Outputs. It is called only once the resource is as it should be.
	Outputs func(context.Context) (map[string][]byte, error)
	// Details go into status.
	Details map[string]string
}

// Progress is how far a write has come. Without a token it is done.
type Progress struct {
	Token string
	// After is the delay that the outside system has asked for, as with Retry-After.
	After time.Duration
	// ID is set by the Apply that has created a resource whose ID the system assigns.
	ID string
}
