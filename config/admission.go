package config

// Webhook says whether and where admission is served.
type Webhook struct {
	Enabled bool
	Host    string
	Port    int
	CertDir string
}

// Authentication says which identity admission stamps on an Application.
type Authentication struct {
	WithUser                  bool
	DefaultUser, GroupPattern string
}
