// The addresses that a load balancer gave the Service or Ingress in `object`. Some give only a host name.
_balancerAddresses: [
	if object.status.loadBalancer.ingress != _|_ for entry in object.status.loadBalancer.ingress
	for field in ["ip", "hostname"] if entry[field] != _|_ {entry[field]},
]
