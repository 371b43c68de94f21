package vsphere

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/vmware/govmomi/fault"
	vimsession "github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vapi/cluster"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/process/version"
)

const (
	callTimeout = time.Minute
	// refusalPause keeps a wrong password from locking the account, which by default takes five tries in three minutes.
	refusalPause = time.Minute
	// firstVersion is the first to have cluster modules.
	firstVersion = 7
)

// VCenter is the external.Provider of one vCenter and one account.
type VCenter struct {
	address *url.URL
	user    *url.Userinfo
	tls     *tls.Config
	scopes  []string

	// turn is a lock that lets one call at a time go to the vCenter, from whichever provider. It guards the fields below.
	turn      chan struct{}
	session   *session
	refusal   error
	refusedAt time.Time
}

type session struct {
	vim     *vim25.Client
	modules *cluster.Manager
}

func newVCenter(spec *extensions.VSphereProvider, credentials map[string][]byte, turn chan struct{}) (*VCenter, error) {
	name, password := strings.TrimSpace(string(credentials["username"])), strings.TrimRight(string(credentials["password"]), "\r\n")
	if name == "" || password == "" {
		return nil, errors.New("its Secret needs the keys username and password")
	}
	transport, err := external.NewTransport(spec.CABundle)
	if err == nil && spec.Thumbprint != "" {
		err = pin(transport.TLSClientConfig, spec.Thumbprint)
	}
	if err != nil {
		return nil, err
	}
	return &VCenter{
		address: &url.URL{Scheme: "https", Host: spec.Server, Path: vim25.Path}, user: url.UserPassword(name, password),
		tls: transport.TLSClientConfig, scopes: spec.AllowedScopes, turn: turn,
	}, nil
}

// pin trusts one certificate and no other. govmomi's own thumbprints are only a fallback for what the system's CAs refuse.
func pin(config *tls.Config, thumbprint string) error {
	want, err := hex.DecodeString(strings.ReplaceAll(thumbprint, ":", ""))
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		short, long := sha1.Sum(state.PeerCertificates[0].Raw), sha256.Sum256(state.PeerCertificates[0].Raw)
		if !bytes.Equal(want, short[:]) && !bytes.Equal(want, long[:]) {
			return fmt.Errorf("the server's certificate has the SHA-256 thumbprint %X, which is not the provider's", long)
		}
		return nil
	}
	return err
}

// canonicalServer reads a server as CAPV does, which takes a URL too.
func canonicalServer(server string) string {
	if _, rest, isURL := strings.Cut(server, "://"); isURL {
		server = rest
	}
	server, _, _ = strings.Cut(server, "/")
	return strings.TrimSuffix(strings.ToLower(server), ":443")
}

// Is reports whether a server is this vCenter.
func (v *VCenter) Is(server string) bool { return canonicalServer(server) == v.Account() }

// Check returns an error with the reason ReasonVCenterVersionIncompatible for a vCenter that has no cluster modules.
func (v *VCenter) Check(ctx context.Context) error {
	return v.call(ctx, func(context.Context, *session) error { return nil })
}

// call logs in when there is no session, or the vCenter has ended it.
func (v *VCenter) call(ctx context.Context, do func(context.Context, *session) error) error {
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-ctx.Done():
		return fmt.Errorf("waiting for earlier calls to the vCenter: %w", ctx.Err())
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if v.session != nil {
		err := do(ctx, v.session)
		if !rest.IsStatusError(err, http.StatusUnauthorized) && !fault.Is(err, &types.NotAuthenticated{}) {
			return err
		}
		v.session.end(ctx)
		v.session = nil
	}
	if err := v.logIn(ctx); err != nil {
		return err
	}
	return do(ctx, v.session)
}

func (v *VCenter) logIn(ctx context.Context) (err error) {
	if v.refusal != nil && time.Since(v.refusedAt) < refusalPause {
		return v.refusal
	}
	wire := soap.NewClient(v.address, false)
	wire.UserAgent, wire.CheckRedirect = "mizzen/"+version.Version, external.RefuseRedirects
	wire.DefaultTransport().DialTLSContext, wire.DefaultTransport().TLSClientConfig = nil, v.tls
	defer func() {
		if err != nil {
			wire.CloseIdleConnections()
		}
	}()
	vim, err := vim25.NewClient(ctx, wire)
	if err != nil {
		return fmt.Errorf("no answer from the vCenter: %w", err)
	}
	about := vim.ServiceContent.About
	major, _, _ := strings.Cut(about.Version, ".")
	if number, _ := strconv.Atoi(major); number < firstVersion || !vim.IsVC() {
		return external.Invalid(extensions.ReasonVCenterVersionIncompatible,
			"cluster modules need vCenter %d or later, and the server is %s %q", firstVersion, about.Name, about.Version)
	}
	s := &session{vim: vim, modules: cluster.NewManager(rest.NewClient(vim))}
	s.modules.CheckRedirect = external.RefuseRedirects
	err = vimsession.NewManager(vim).Login(ctx, v.user)
	if err == nil {
		err = s.modules.Login(ctx, v.user)
		if err != nil {
			s.end(ctx)
		}
	}
	if fault.Is(err, &types.InvalidLogin{}) || rest.IsStatusError(err, http.StatusUnauthorized) {
		v.refusal, v.refusedAt = &external.Error{Reason: ReasonAuthentication, Message: "the vCenter refuses the provider's username and password"}, time.Now()
		return v.refusal
	} else if err != nil {
		return fmt.Errorf("logging in to the vCenter: %w", err)
	}
	v.session = s
	return nil
}

// end logs out. Errors are ignored, since a session that is left open expires.
func (s *session) end(ctx context.Context) {
	_ = s.modules.Logout(ctx)
	_ = vimsession.NewManager(s.vim).Logout(ctx)
	s.vim.CloseIdleConnections()
}

// Close implements external.Provider.
func (v *VCenter) Close() {
	v.turn <- struct{}{}
	last := v.session
	v.session = nil
	<-v.turn
	if last != nil {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		last.end(ctx)
	}
}
