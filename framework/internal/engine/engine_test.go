package engine

import "testing"

func TestInfoOfBothEngines(t *testing.T) {
	const podman = `{"host":{"arch":"amd64","memTotal":2048}}`
	for _, c := range []struct {
		engine Engine
		info   string
		want   Host
	}{
		{Docker, `{"Architecture":"aarch64","MemTotal":1024}`, Host{Docker, "arm64", 1024}},
		{Podman, podman, Host{Podman, "amd64", 2048}},
		// A client with no daemon, and Podman under Docker's name.
		{Docker, `{"Architecture":"","ServerErrors":["Cannot connect"]}`, Host{}},
		{Docker, podman, Host{}},
	} {
		if got, err := parseInfo(c.engine, c.info); got != c.want || (err == nil) == (c.want == Host{}) {
			t.Errorf("%s %s: got %+v, %v", c.engine, c.info, got, err)
		}
	}
}
