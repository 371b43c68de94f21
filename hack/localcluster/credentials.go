package localcluster

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	caFile         = "ca.crt"
	caKeyFile      = "ca.key"
	proxyCAFile    = "proxy-ca.crt"
	proxyCertFile  = "proxy.crt"
	proxyKeyFile   = "proxy.key"
	serverCertFile = "server.crt"
	serverKeyFile  = "server.key"
	tokenKeyFile   = "token.key"
)

// keyPair is a certificate and its key, parsed and as PEM.
type keyPair struct {
	cert            *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM []byte
}

// issue signs a certificate for a new key. With no issuer, the key signs for itself.
func issue(template x509.Certificate, issuer *keyPair) (*keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	if issuer == nil {
		issuer = &keyPair{cert: &template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, issuer.cert, key.Public(), issuer.key)
	if err != nil {
		return nil, err
	}
	pair := &keyPair{key: key, certPEM: pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})}
	pair.cert, err = x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	pair.keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pair, err
}

func issueCA(name string) (*keyPair, error) {
	return issue(x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil)
}

// ServingCertificate is a server's certificate and key, and that of the CA which was made for it, as PEM.
type ServingCertificate struct{ CA, Cert, Key []byte }

// NewServingCertificate makes one for loopback and for some names.
func NewServingCertificate(names ...string) (ServingCertificate, error) {
	ca, err := issueCA("serving-ca")
	if err != nil {
		return ServingCertificate{}, err
	}
	server, err := issue(x509.Certificate{
		Subject: pkix.Name{CommonName: "server"}, DNSNames: names, IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca)
	if err != nil {
		return ServingCertificate{}, err
	}
	return ServingCertificate{CA: ca.certPEM, Cert: server.certPEM, Key: server.keyPEM}, nil
}

// writeCredentials makes the cluster's keys and its kubeconfig, and sets c.Config.
func (c *Cluster) writeCredentials(serverURL string) error {
	ca, err := issueCA(c.opts.Name + "-ca")
	if err != nil {
		return err
	}
	server, err := issue(x509.Certificate{
		Subject:     pkix.Name{CommonName: "control-plane"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, ca)
	if err != nil {
		return err
	}
	admin, err := issue(x509.Certificate{
		Subject:     pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, ca)
	if err != nil {
		return err
	}
	proxyCA, err := issueCA(c.opts.Name + "-proxy-ca")
	if err != nil {
		return err
	}
	proxy, err := issue(x509.Certificate{Subject: pkix.Name{CommonName: "aggregator"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, proxyCA)
	if err != nil {
		return err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.opts.Dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		caFile: ca.certPEM, caKeyFile: ca.keyPEM, serverCertFile: server.certPEM, serverKeyFile: server.keyPEM, tokenKeyFile: tokenKey,
		proxyCAFile: proxyCA.certPEM, proxyCertFile: proxy.certPEM, proxyKeyFile: proxy.keyPEM,
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	return c.writeKubeconfig(serverURL, ca, admin)
}

func (c *Cluster) writeKubeconfig(serverURL string, ca, user *keyPair) error {
	name := "mizzen-" + c.opts.Name
	file := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: serverURL, CertificateAuthorityData: ca.certPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: user.certPEM, ClientKeyData: user.keyPEM}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: "default"}},
		CurrentContext: name,
	}
	config, err := clientcmd.NewDefaultClientConfig(file, nil).ClientConfig()
	if err != nil {
		return err
	}
	config.QPS = -1 // the server is ours alone
	c.Config = config
	return clientcmd.WriteToFile(file, c.Kubeconfig)
}

// KubeconfigOf writes a kubeconfig for a service account, and returns its path.
func (c *Cluster) KubeconfigOf(ctx context.Context, namespace, account string) (string, error) {
	api, err := kubernetes.NewForConfig(c.Config)
	if err != nil {
		return "", err
	}
	const year = 365 * 24 * 60 * 60 // as long as the certificates
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(year))}}
	token, err := api.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	file, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		return "", err
	}
	file.AuthInfos[file.CurrentContext] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	path := c.path(namespace + "-" + account + ".kubeconfig")
	return path, clientcmd.WriteToFile(*file, path)
}
