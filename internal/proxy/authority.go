package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"sync"
	"time"
)

// authority signs the certificates that the proxy presents when it intercepts TLS to a key's host.
// Its key is never written anywhere, so no grant reaches it, and it ends with the process.
type authority struct {
	root tls.Certificate
	// bundle is the system's certificates and the root, as PEM. Tunnelled hosts need the former.
	bundle string

	mu     sync.Mutex
	leaves map[string]tls.Certificate
}

func newAuthority() (*authority, error) {
	root, err := issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "Vigil proxy CA"},
		NotAfter: time.Now().AddDate(10, 0, 0),
		// Python 3.13 refuses a CA without a key usage.
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		IsCA:     true, MaxPathLenZero: true,
	}, nil)
	if err != nil {
		return nil, err
	}
	own := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Leaf.Raw})
	return &authority{root: root, bundle: string(own) + systemBundle(), leaves: map[string]tls.Certificate{}}, nil
}

// certificate returns one for a host that is good for a day at least.
func (a *authority) certificate(host string) (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if leaf, ok := a.leaves[host]; ok && time.Until(leaf.Leaf.NotAfter) > 24*time.Hour {
		return &leaf, nil
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{Organization: []string{"Vigil proxy"}},
		NotAfter:    time.Now().AddDate(0, 0, 30),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{host},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	leaf, err := issue(template, &a.root)
	if err != nil {
		return nil, err
	}
	a.leaves[host] = leaf
	return &leaf, nil
}

// issue makes a key and its certificate, which signs itself if there is no issuer.
// The library adds the serial number and the key identifiers that strict clients ask for.
func issue(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template.NotBefore, template.BasicConstraintsValid = time.Now().Add(-24*time.Hour), true
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// systemBundle reads the same file of certificates as crypto/x509, which has no way to list its own.
func systemBundle() string {
	for _, path := range []string{
		os.Getenv("SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt", // Debian, Arch, Alpine
		"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
		"/etc/ssl/ca-bundle.pem",             // openSUSE
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
		"/etc/ssl/cert.pem", // macOS
	} {
		data, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		var certificates []byte // The owner's file may hold a private key too.
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				certificates = append(certificates, pem.EncodeToMemory(block)...)
			}
		}
		return string(certificates)
	}
	return ""
}
