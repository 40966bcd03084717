// Package servers starts real mail, calendar and web servers on loopback, each for one test. A test is skipped if
// its server is not installed.
package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Password is that of every account.
const Password = "correct-horse"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// start runs a server until the test ends, with its output in dir/log, and waits until it is ready.
func start(t testing.TB, dir string, server *exec.Cmd, ready func() error) {
	log := must(os.OpenFile(filepath.Join(dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644))
	defer log.Close()
	server.Stdout = log
	server.Stderr = log
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(server.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := ready(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s did not start: %v\n%.2000s", server.Path, err, must(os.ReadFile(log.Name())))
		}
	}
}

func listening(address string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	}
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// WriteCertificate puts cert.pem and key.pem for 127.0.0.1 in a folder, and returns the path of the first.
func WriteCertificate(dir string) (path string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		NotAfter:     time.Now().Add(time.Hour),
		IPAddresses:  []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	for name, block := range map[string]*pem.Block{
		"cert.pem": {
			Type:  "CERTIFICATE",
			Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)),
		},
		"key.pem": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
	} {
		check(os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	return filepath.Join(dir, "cert.pem")
}
