package certs

import (
	"bytes"
	"maps"
)

const (
	// In a Secret of Mizzen's own, each identity is a certificate, its key and its CA, under one of these prefixes.
	prefixServing, prefixNext = "tls", "next"
	keyBundle                 = "ca.crt"

	// A Secret that is shared with KubeVela has the served certificate's CA, that CA's key, and the other CAs of the bundle under
	// these keys. The Jobs of its older charts stored no key of the CA.
	keySharedCA, keySharedCAKey, keySharedOtherCAs = "ca", "ca.key", "ca.previous"
)

func stateOf(data map[string][]byte, shared bool) state {
	read := func(prefix string) identity {
		return identity{certificate: data[prefix+".crt"], key: data[prefix+".key"], authority: data[prefix+".ca"], authorityKey: data[prefix+".ca.key"]}
	}
	s := state{bundle: data[keyBundle], serving: read(prefixServing), next: read(prefixNext)}
	if shared {
		// What union cannot read is left out, and the certificate is then replaced.
		s.bundle, _ = union(data[keySharedCA], data[keySharedOtherCAs])
		s.serving.authority, _ = union(data[keySharedCA])
		s.serving.authorityKey = data[keySharedCAKey]
	}
	return s
}

// storedIn returns a Secret's data with the state in it. Other keys stay.
func (s state) storedIn(data map[string][]byte, shared bool) map[string][]byte {
	ours := map[string][]byte{
		prefixServing + ".crt": s.serving.certificate, prefixServing + ".key": s.serving.key,
		prefixNext + ".crt": s.next.certificate, prefixNext + ".key": s.next.key, prefixNext + ".ca": s.next.authority, prefixNext + ".ca.key": s.next.authorityKey,
	}
	if shared {
		ours[keySharedCA], ours[keySharedCAKey] = s.serving.authority, s.serving.authorityKey
		ours[keySharedOtherCAs] = bytes.Replace(s.bundle, s.serving.authority, nil, 1)
	} else {
		ours[keyBundle], ours[prefixServing+".ca"] = s.bundle, s.serving.authority
	}
	stored := map[string][]byte{}
	maps.Copy(stored, data)
	for key, value := range ours {
		stored[key] = value
		if len(value) == 0 {
			delete(stored, key)
		}
	}
	return stored
}
