package tool

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// ErrUntrusted is a server's certificate that could not be verified. No login was sent to that server.
var ErrUntrusted = errors.New("the server's certificate is not trusted")

// TrustedRoots returns the system's certificates and those in a "ca_file". With no file it returns nil, which stands
// for the system's.
func TrustedRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read \"ca_file\": %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New(`"ca_file" holds no certificate; it must be in PEM form`)
	}
	return roots, nil
}
