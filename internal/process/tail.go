package process

import (
	"io"
	"os"
	"strings"
)

const (
	tailLines     = 20
	tailLineBytes = 500
	tailBytes     = 64 << 10
)

// Tail returns the last lines of output, indented for an error message.
func Tail(output string) string {
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	lines = lines[max(0, len(lines)-tailLines):]
	for i, line := range lines {
		if len(line) > tailLineBytes {
			line = strings.ToValidUTF8(line[:tailLineBytes], "") + "..."
		}
		lines[i] = "    " + line
	}
	return strings.Join(lines, "\n")
}

// TailFile is Tail for a log file. If the file cannot be read, it says so instead.
func TailFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return Tail(err.Error())
	}
	defer file.Close()
	// Seeking fails on a short file, which is then read whole.
	_, _ = file.Seek(-tailBytes, io.SeekEnd)
	end, err := io.ReadAll(file)
	if err != nil {
		return Tail(err.Error())
	}
	return Tail(string(end))
}
