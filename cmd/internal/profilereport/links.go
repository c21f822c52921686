package profilereport

import (
	"net/url"
	"regexp"
)

// sourceNames turn the path of an address into the name by which upstream would cite it.
var sourceNames = []struct {
	path   *regexp.Regexp
	prefix string
}{
	{regexp.MustCompile(`/keps/(?:[^/]+/)??(\d+)-`), "KEP-"},
	{regexp.MustCompile(`/(?:pull|issues)/(\d+)`), "#"},
	{regexp.MustCompile(`/releases/tag/([^/]+)`), ""},
	{regexp.MustCompile(`/docs/([^/]+)`), ""},
	{regexp.MustCompile(`/([^/]+\.\w+)$`), ""},
}

// sourceName is a short name for an address, such as "KEP-693", "#10398" or "concepts".
func sourceName(source string) string {
	address := linkable(source)
	if address == nil {
		return source
	}
	for _, name := range sourceNames {
		if match := name.path.FindStringSubmatch(address.Path); match != nil {
			return name.prefix + match[1]
		}
	}
	return address.Hostname()
}

// bugPage is relative to the docs folder.
func bugPage(id string) string { return "bugs/" + url.PathEscape(id) + ".md" }

// linkable returns nil unless the text is an https address whose first part is its host.
func linkable(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return nil
	}
	return address
}
