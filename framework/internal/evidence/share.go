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

// Share reads one spec's share of a Recorder's file: the changes, since it was opened,
// of objects that mention one of its markers anywhere.
type Share struct {
	path string

	mu      sync.Mutex
	markers [][]byte
	offset  int64
	changes []Change
}

// OpenShare starts at the present end of the file.
func OpenShare(path, marker string) (*Share, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return &Share{path: path, markers: [][]byte{[]byte(marker)}, offset: info.Size()}, nil
}

// Follow adds the objects of a namespace.
func (s *Share) Follow(namespace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.markers = append(s.markers, fmt.Appendf(nil, `"namespace":%q`, namespace))
}

// Mentions reports whether an object, as JSON, belongs to the share.
func (s *Share) Mentions(object []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mentions(object)
}

func (s *Share) mentions(object []byte) bool {
	return slices.ContainsFunc(s.markers, func(marker []byte) bool { return bytes.Contains(object, marker) })
}

// Changes returns all changes so far, oldest first. Callers must not modify them.
func (s *Share) Changes() ([]Change, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := os.Open(s.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(s.offset, io.SeekStart); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(file)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			// A line without its end is still being written.
			return slices.Clip(s.changes), nil
		}
		if err != nil {
			return nil, err
		}
		s.offset += int64(len(line))
		// The timeline may have been opened in the middle of somebody else's line.
		if !bytes.HasPrefix(line, []byte(`{"time":`)) || !s.mentions(line) {
			continue
		}
		var change Change
		if err := json.Unmarshal(line, &change); err != nil {
			return nil, fmt.Errorf("reading the timeline: %w", err)
		}
		s.changes = append(s.changes, change)
	}
}
