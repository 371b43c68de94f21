package localcluster

import (
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// Address is the host and port of a loopback listener.
func Address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func loopbackURL(port int) string { return "https://" + Address(port) }

// etcdArgs demands client certificates, because the machine's other users can reach loopback too.
func (c *Cluster) etcdArgs(clientPort, peerPort int) []string {
	return []string{
		"--data-dir=" + c.path("etcd"),
		"--unsafe-no-fsync",                // the data ends with the run
		"--quota-backend-bytes=8589934592", // the benchmark writes faster than compaction frees
		"--listen-client-urls=" + loopbackURL(clientPort),
		"--advertise-client-urls=" + loopbackURL(clientPort),
		"--listen-peer-urls=" + loopbackURL(peerPort),
		"--initial-advertise-peer-urls=" + loopbackURL(peerPort),
		"--initial-cluster=default=" + loopbackURL(peerPort),
		"--client-cert-auth",
		"--trusted-ca-file=" + c.path(caFile),
		"--cert-file=" + c.path(serverCertFile),
		"--key-file=" + c.path(serverKeyFile),
		"--peer-client-cert-auth",
		"--peer-trusted-ca-file=" + c.path(caFile),
		"--peer-cert-file=" + c.path(serverCertFile),
		"--peer-key-file=" + c.path(serverKeyFile),
	}
}

func (c *Cluster) apiServerArgs(port, etcdPort int) []string {
	return []string{
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + strconv.Itoa(port),
		"--endpoint-reconciler-type=none", // an endpoint may not be a loopback address
		"--tls-cert-file=" + c.path(serverCertFile),
		"--tls-private-key-file=" + c.path(serverKeyFile),
		"--client-ca-file=" + c.path(caFile),
		"--authorization-mode=RBAC",
		"--etcd-servers=" + loopbackURL(etcdPort),
		"--etcd-cafile=" + c.path(caFile),
		"--etcd-certfile=" + c.path(serverCertFile),
		"--etcd-keyfile=" + c.path(serverKeyFile),
		"--service-account-issuer=" + loopbackURL(port),
		"--service-account-key-file=" + c.path(tokenKeyFile),
		"--service-account-signing-key-file=" + c.path(tokenKeyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged",
		// Aggregated API servers believe these headers from a client with this certificate.
		"--requestheader-client-ca-file=" + c.path(proxyCAFile),
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + c.path(proxyCertFile),
		"--proxy-client-key-file=" + c.path(proxyKeyFile),
	}
}

func (c *Cluster) controllerManagerArgs() []string {
	return []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--root-ca-file=" + c.path(caFile),
		"--cluster-signing-cert-file=" + c.path(caFile),
		"--cluster-signing-key-file=" + c.path(caKeyFile),
		"--service-account-private-key-file=" + c.path(tokenKeyFile),
		"--flex-volume-plugin-dir=" + c.path("volume-plugins"), // or it creates a folder under /usr
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	}
}
