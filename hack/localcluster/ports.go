package localcluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Ports come from below the range that the kernel hands out, where any outgoing connection could take one before its server starts.
const (
	firstPort, portCount = 15000, 15000
	portTries            = 1000
)

// claims keeps open a UDP socket for each port given, which shows other processes of ours that the port is spoken for.
var claims sync.Map

// FreePorts returns n loopback ports on which nothing listens, and never the same one twice.
func FreePorts(n int) (ports []int, err error) {
	for try := 0; len(ports) < n; try++ {
		if try == portTries {
			return nil, fmt.Errorf("finding a free port: %w", err)
		}
		port := firstPort + rand.IntN(portCount)
		err = claim(port)
		if err == nil {
			ports = append(ports, port)
		}
	}
	return ports, nil
}

func claim(port int) error {
	socket, err := net.ListenPacket("udp", Address(port))
	if err != nil {
		return err
	}
	claims.Store(port, socket)
	listener, err := net.Listen("tcp", Address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}
