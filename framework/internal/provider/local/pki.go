package local

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// pki is one cluster's credentials, in PEM. The CA's key is never stored.
type pki struct {
	ca []byte
	// server is for every listener of the cluster.
	server keyPair
	// adminToken is for every client. A certificate would be verified anew for each request.
	adminToken string
}

type keyPair struct{ cert, key []byte }

// The files of a pki, within its folder. Kueue expects the server's under these names.
const (
	caFile             = "ca.crt"
	serverCertFile     = "tls.crt"
	serverKeyFile      = "tls.key"
	tokenFile          = "tokens.csv"
	serviceAccountFile = "service-account.key"
)

func newPKI(dir string) (*pki, error) {
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	ca, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "spokeproof", NotBefore: time.Now().Add(-time.Hour)}, caKey)
	if err != nil {
		return nil, err
	}
	p := &pki{ca: encodeCert(ca.Raw), adminToken: rand.Text()}
	var serverErr error
	p.server, serverErr = issue(ca, caKey)
	serviceAccountKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	if err := errors.Join(serverErr, keyErr, os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	for name, data := range map[string][]byte{
		caFile:             p.ca,
		serverCertFile:     p.server.cert,
		serverKeyFile:      p.server.key,
		tokenFile:          []byte(p.adminToken + ",admin,admin,system:masters\n"),
		serviceAccountFile: serviceAccountKey,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func issue(ca *x509.Certificate, caKey *ecdsa.PrivateKey) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "localhost"},
		NotBefore:   ca.NotBefore,
		NotAfter:    ca.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, ca, key.Public(), caKey)
	if err != nil {
		return keyPair{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return keyPair{cert: encodeCert(cert), key: keyPEM}, err
}

func encodeCert(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}
