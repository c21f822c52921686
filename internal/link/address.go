package link

import (
	"context"
	"fmt"
	"net"
)

// AddressToward returns the IP address from which this machine reaches a host, and whether the two share a network.
// It sends nothing.
func AddressToward(ctx context.Context, host string) (address string, sameNetwork bool, _ error) {
	route, err := new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(host, "443"))
	if err != nil {
		return "", false, fmt.Errorf("finding the route to %s: %w", host, err)
	}
	defer route.Close()
	local, _ := route.LocalAddr().(*net.UDPAddr)
	remote, _ := route.RemoteAddr().(*net.UDPAddr)
	own, err := net.InterfaceAddrs()
	for _, candidate := range own {
		if network, ok := candidate.(*net.IPNet); ok && network.IP.Equal(local.IP) && network.Contains(remote.IP) {
			sameNetwork = true
		}
	}
	return local.IP.String(), sameNetwork, err
}
