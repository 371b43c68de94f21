package query

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/live"
)

type endpoint struct {
	Protocol    corev1.Protocol `json:"protocol"`
	AppProtocol string          `json:"appProtocol"`
	Host        string          `json:"host"`
	Port        int32           `json:"port"`
	PortName    string          `json:"portName,omitempty"`
	Path        string          `json:"path,omitempty"`
	// Inner is true if only the cluster's own pods reach it.
	Inner bool `json:"inner,omitempty"`
}

type serviceEndpoint struct {
	origin
	Endpoint endpoint               `json:"endpoint"`
	Ref      corev1.ObjectReference `json:"ref"`
}

// finder works out the endpoints of objects.
type finder struct {
	*kube.Reader
	// nodeAddresses has one for each cluster that has been asked.
	nodeAddresses map[kube.Cluster]string
}

var endpointKinds = map[string]func(finder, context.Context, *node) ([]endpoint, error){
	"Service":                             finder.ofService,
	"Ingress.networking.k8s.io":           finder.ofIngress,
	"HTTPRoute.gateway.networking.k8s.io": finder.ofRoute,

	"SeldonDeployment.machinelearning.seldon.io": finder.ofSeldon,
}

func (s *survey) endpoints(ctx context.Context) (list []serviceEndpoint, err error) {
	f := finder{Reader: s.Reader, nodeAddresses: map[kube.Cluster]string{}}
	wanted := func(ref live.Ref) bool { return endpointKinds[ref.GroupKind.String()] != nil && s.filter.wants(ref) }
	err = s.eachTree(ctx, wanted, func(r deliver.Record, tree *node) error {
		for _, n := range tree.all() {
			if !wanted(n.ref) {
				continue
			}
			found, err := endpointKinds[n.ref.GroupKind.String()](f, ctx, n)
			if err != nil {
				return err
			}
			ref := n.ref.Stored().ObjectReference
			ref.UID, ref.ResourceVersion = n.UID, n.object.ResourceVersion
			for _, e := range found {
				list = append(list, serviceEndpoint{origin: originOf(r), Endpoint: e, Ref: ref})
			}
		}
		return nil
	})
	return list, err
}

var wellKnownPorts = map[int32]string{80: "http", 8080: "http", 443: "https", 3306: "mysql", 6379: "redis"}

func (f finder) ofService(ctx context.Context, n *node) ([]endpoint, error) {
	service, err := kube.As[corev1.Service](n.object)
	if err != nil {
		return nil, err
	}
	return f.portsOf(ctx, n.home(), service, "")
}

func (f finder) portsOf(ctx context.Context, cluster kube.Cluster, service *corev1.Service, path string) (found []endpoint, err error) {
	for _, port := range service.Spec.Ports {
		e := endpoint{Protocol: port.Protocol, AppProtocol: wellKnownPorts[port.Port], Port: port.Port, PortName: port.Name, Path: path}
		switch service.Spec.Type {
		case corev1.ServiceTypeLoadBalancer:
			for _, host := range balancerHosts(service) {
				e.Host = host
				found = append(found, e)
			}
			continue
		case corev1.ServiceTypeNodePort:
			e.Port = port.NodePort
			e.Host, err = f.nodeAddress(ctx, cluster)
			if err != nil {
				return nil, err
			}
		default:
			e.Host, e.Inner = service.Name+"."+service.Namespace, true
		}
		found = append(found, e)
	}
	return found, nil
}

func balancerHosts(service *corev1.Service) (hosts []string) {
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		hosts = append(hosts, ingress.Hostname, ingress.IP)
	}
	return slices.DeleteFunc(hosts, func(host string) bool { return host == "" })
}

// ofSeldon gives a model's path on the Ambassador that serves it.
func (f finder) ofSeldon(ctx context.Context, n *node) ([]endpoint, error) {
	service, err := kube.GetAs[corev1.Service](ctx, f.Reader, n.home().Ref("v1", "Service",
		cmp.Or(n.annotations["ambassador.service/namespace"], systemNamespace), cmp.Or(n.annotations["ambassador.service/name"], "ambassador")))
	if kube.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return f.portsOf(ctx, n.home(), service, "/seldon/"+n.Namespace+"/"+n.Name)
}

func (f finder) nodeAddress(ctx context.Context, cluster kube.Cluster) (address string, err error) {
	address, known := f.nodeAddresses[cluster]
	if !known {
		address, err = pickNodeAddress(ctx, f.Reader, cluster)
		f.nodeAddresses[cluster] = address // an error ends the survey
	}
	return address, err
}

// pickNodeAddress picks among the gateway nodes, else the workers, else all. An external address goes before an internal one.
func pickNodeAddress(ctx context.Context, r *kube.Reader, cluster kube.Cluster) (string, error) {
	for _, selector := range []string{"node-role.kubernetes.io/gateway", "node-role.kubernetes.io/worker", ""} {
		listing, err := r.List(ctx, cluster.Ref("v1", "Node", "", ""), metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return "", err
		}
		first := map[corev1.NodeAddressType]string{}
		for _, object := range listing.Objects {
			node, err := kube.As[corev1.Node](object)
			if err != nil {
				return "", err
			}
			for _, address := range node.Status.Addresses {
				first[address.Type] = cmp.Or(first[address.Type], address.Address)
			}
		}
		if address := cmp.Or(first[corev1.NodeExternalIP], first[corev1.NodeInternalIP]); address != "" {
			return address, nil
		}
	}
	return "", nil
}
