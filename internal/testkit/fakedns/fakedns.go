// Package fakedns is a name server on loopback. It has MX and SRV records and no addresses, so a client that uses
// it can reach no host by name.
package fakedns

import (
	"net"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// Record points at a host, whose name ends in a dot. It is an SRV record if it has a port, and else an MX record.
type Record struct {
	Host string
	Port uint16
}

// Start serves records by their names, which end in a dot, until the test ends. It returns its address.
func Start(t testing.TB, records map[string]Record) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:n]) == nil && len(query.Questions) == 1 {
				_, _ = conn.WriteTo(answer(query, records), from)
			}
		}
	}()
	return conn.LocalAddr().String()
}

func answer(query dnsmessage.Message, records map[string]Record) []byte {
	question := query.Questions[0]
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true},
		Questions: query.Questions,
	}
	header := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}
	switch record, known := records[question.Name.String()]; {
	case !known:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeSRV && record.Port != 0:
		body := &dnsmessage.SRVResource{Target: dnsmessage.MustNewName(record.Host), Port: record.Port}
		reply.Answers = []dnsmessage.Resource{{Header: header, Body: body}}
	case question.Type == dnsmessage.TypeMX && record.Port == 0:
		body := &dnsmessage.MXResource{MX: dnsmessage.MustNewName(record.Host)}
		reply.Answers = []dnsmessage.Resource{{Header: header, Body: body}}
	}
	packet, _ := reply.Pack() // A reply that is malformed fails the lookup.
	return packet
}
