// Package policy reads the built-in policies. It is pure: what they decide is carried out elsewhere.
package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	kjson "sigs.k8s.io/json"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// TypeRelease is Mizzen's own policy.
const TypeRelease = "release"

// Release is what an Application's release policies ask for.
type Release struct {
	// Deadline is how long a run may take. Zero means no limit.
	Deadline           time.Duration
	Rollback           bool
	DeletionProtection bool
}

// ReleaseOf merges the release policies among policies: the first deadline counts, and true beats false. After an error the
// result still has every setting that could be read, so that a mistake turns no protection off.
func ReleaseOf(policies []v1beta1.ApplicationPolicy) (release Release, err error) {
	for _, policy := range policies {
		if policy.Type != TypeRelease || policy.Properties == nil {
			continue
		}
		own, ownErr := parseRelease(policy.Properties.Raw)
		if ownErr != nil {
			err = errors.Join(err, fmt.Errorf("policy %q: %w", cmp.Or(policy.Name, policy.Type), ownErr))
		}
		release = Release{cmp.Or(release.Deadline, own.Deadline), release.Rollback || own.Rollback, release.DeletionProtection || own.DeletionProtection}
	}
	return release, err
}

func parseRelease(raw json.RawMessage) (Release, error) {
	var properties struct {
		Deadline           string `json:"deadline"`
		Rollback           bool   `json:"rollback"`
		DeletionProtection bool   `json:"deletionProtection"`
	}
	unknown, err := kjson.UnmarshalStrict(raw, &properties)
	release := Release{Rollback: properties.Rollback, DeletionProtection: properties.DeletionProtection}
	err = errors.Join(append(unknown, err)...)
	if err != nil || properties.Deadline == "" {
		return release, err
	}
	release.Deadline, err = time.ParseDuration(properties.Deadline)
	if err != nil || release.Deadline <= 0 {
		release.Deadline = 0
		return release, fmt.Errorf("deadline %q is not a duration such as 30s or 10m", properties.Deadline)
	}
	return release, nil
}
