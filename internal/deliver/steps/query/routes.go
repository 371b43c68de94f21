package query

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/deliver/steps/kube"
)

const gatewayAPI = "gateway.networking.k8s.io/v1beta1"

var (
	plainWeb  = endpoint{Protocol: corev1.ProtocolTCP, AppProtocol: "http", Port: 80}
	secureWeb = endpoint{Protocol: corev1.ProtocolTCP, AppProtocol: "https", Port: 443}
)

// portOr returns the port that an annotation names, or else the usual one.
func portOr(text string, usual int32) int32 {
	if port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16); err == nil && port > 0 {
		return int32(port)
	}
	return usual
}

func (finder) ofIngress(_ context.Context, n *node) (found []endpoint, _ error) {
	ingress, err := kube.As[networkingv1.Ingress](n.object)
	if err != nil {
		return nil, err
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		e := plainWeb
		if slices.ContainsFunc(ingress.Spec.TLS, func(t networkingv1.IngressTLS) bool { return len(t.Hosts) == 0 || slices.Contains(t.Hosts, rule.Host) }) {
			e = secureWeb
		}
		e.Host = cmp.Or(rule.Host, n.annotations["ingress.controller/host"])
		e.Port = portOr(n.annotations["ingress.controller/"+e.AppProtocol+"-port"], e.Port)
		for _, path := range rule.HTTP.Paths {
			e.Path = path.Path
			found = append(found, e)
		}
	}
	return found, nil
}

// httpRoute and gateway are the parts of those kinds that tell an address.
type httpRoute struct {
	Spec struct {
		ParentRefs []struct{ Kind, Namespace, Name, SectionName string }
		Hostnames  []string
		Rules      []struct {
			Matches []struct{ Path struct{ Type, Value string } }
		}
	}
}

type gateway struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Listeners []struct {
			Name, Protocol string
			Port           int32
		}
	}
}

func (f finder) ofRoute(ctx context.Context, n *node) (found []endpoint, _ error) {
	route, err := kube.As[httpRoute](n.object)
	if err != nil {
		return nil, err
	}
	e, err := f.listenerOf(ctx, n, route)
	if err != nil {
		return nil, err
	}
	for _, host := range route.Spec.Hostnames {
		for _, rule := range route.Spec.Rules {
			for _, match := range rule.Matches {
				e.Host, e.Path = host, match.Path.Value
				if match.Path.Type == "RegularExpression" {
					e.Path = ""
				}
				if !slices.Contains(found, e) {
					found = append(found, e)
				}
			}
		}
	}
	return found, nil
}

// listenerOf returns the protocol and port of the first listener that a route is attached to.
func (f finder) listenerOf(ctx context.Context, n *node, route *httpRoute) (endpoint, error) {
	for _, parent := range route.Spec.ParentRefs {
		if parent.Kind != "" && parent.Kind != "Gateway" {
			continue
		}
		g, err := kube.GetAs[gateway](ctx, f.Reader, n.home().Ref(n.APIVersion, "Gateway", cmp.Or(parent.Namespace, n.Namespace), parent.Name))
		if kube.IsAbsent(err) {
			continue
		}
		if err != nil {
			return endpoint{}, err
		}
		if e, found := g.listener(parent.SectionName); found {
			return e, nil
		}
	}
	return plainWeb, nil
}

// listener takes the first if name is empty.
func (g *gateway) listener(name string) (endpoint, bool) {
	for _, l := range g.Spec.Listeners {
		if name != "" && name != l.Name {
			continue
		}
		e := plainWeb
		if l.Protocol == "HTTPS" {
			e = secureWeb
		}
		e.Port = l.Port
		// As in "8000:80,8443:443", for a proxy that is exposed on other ports than it listens on.
		for pair := range strings.SplitSeq(g.Metadata.Annotations["ports-mapping"], ",") {
			if inner, outer, _ := strings.Cut(pair, ":"); portOr(inner, 0) == l.Port {
				e.Port = portOr(outer, l.Port)
			}
		}
		return e, true
	}
	return endpoint{}, false
}
