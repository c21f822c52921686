package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	errBinary = errors.New("binary data, not YAML or JSON")

	colours      = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")
	hardMargin   = regexp.MustCompile(`(?m)^[ >\x{a0}-]*(?:[\w./-]+:\x{a0})?`)
	strayBOM     = regexp.MustCompile(`(?m)^\x{feff}+`)
	nonBreaking  = []byte("\u00a0")
	byteOrderTag = []byte("\ufeff")
)

// plainText returns the data as UTF-8 with LF line ends, without what editors, terminals and web
// pages add. Line numbers stay the same.
func plainText(data []byte) ([]byte, error) {
	if from := encodingOf(data); from != nil {
		var err error
		if data, err = from.NewDecoder().Bytes(data); err != nil {
			return nil, err
		}
	}
	// DOS tools end a file with Ctrl-Z.
	data = bytes.TrimRight(data, "\x1a\x00")
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errBinary
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
			data = bytes.ReplaceAll(data, []byte(end), []byte("\n"))
		}
	}
	// Files joined by cat keep the mark of each.
	if bytes.Contains(data, byteOrderTag) {
		data = strayBOM.ReplaceAll(data, nil)
	}
	if bytes.IndexByte(data, 0x1b) >= 0 {
		data = colours.ReplaceAll(data, nil)
	}
	if bytes.Contains(data, nonBreaking) {
		data = hardMargin.ReplaceAllFunc(data, func(margin []byte) []byte {
			return bytes.ReplaceAll(margin, nonBreaking, []byte(" "))
		})
	}
	return data, nil
}

// encodingOf returns nil for UTF-8. Without a byte order mark, UTF-16 shows in the zero halves of
// its first two characters, which are ASCII in any manifest.
func encodingOf(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	zeros := func(i int) bool { return len(data) >= 4 && data[i] == 0 && data[i+2] == 0 && data[1-i] != 0 }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), zeros(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"), zeros(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		// Notepad's "ANSI". Names and kinds are ASCII, so another code page changes only free text.
		return charmap.Windows1252
	}
	return nil
}
