package evidence

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// Timeline reads one spec's share of a Recorder's file: the changes, since it was opened,
// of objects that mention one of its markers anywhere.
type Timeline struct {
	path string

	mu      sync.Mutex
	markers [][]byte
	offset  int64
	changes []Change
}

// OpenTimeline starts at the present end of the file.
func OpenTimeline(path, marker string) (*Timeline, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return &Timeline{path: path, markers: [][]byte{[]byte(marker)}, offset: info.Size()}, nil
}

// Follow adds the objects of a namespace.
func (t *Timeline) Follow(namespace string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.markers = append(t.markers, fmt.Appendf(nil, `"namespace":%q`, namespace))
}

// Mentions reports whether an object, as JSON, belongs to the timeline.
func (t *Timeline) Mentions(object []byte) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mentions(object)
}

func (t *Timeline) mentions(object []byte) bool {
	return slices.ContainsFunc(t.markers, func(marker []byte) bool { return bytes.Contains(object, marker) })
}

// Changes returns all changes so far, oldest first. Callers must not modify them.
func (t *Timeline) Changes() ([]Change, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	file, err := os.Open(t.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(file)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			// A line without its end is still being written.
			return slices.Clip(t.changes), nil
		}
		if err != nil {
			return nil, err
		}
		t.offset += int64(len(line))
		// The timeline may have been opened in the middle of somebody else's line.
		if !bytes.HasPrefix(line, []byte(`{"time":`)) || !t.mentions(line) {
			continue
		}
		var change Change
		if err := json.Unmarshal(line, &change); err != nil {
			return nil, fmt.Errorf("reading the timeline: %w", err)
		}
		t.changes = append(t.changes, change)
	}
}
