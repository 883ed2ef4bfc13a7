package campaign

// Source is where a person wrote a template, so that an error can send them there.
type Source struct {
	File string `json:"file"`
	// Line is the line of File on which the template starts, or 0 if that is not known.
	Line int `json:"line,omitempty"`
	// Verbatim means that each line of the template is one line of File. A quoted or folded YAML value is not.
	Verbatim bool `json:"verbatim,omitempty"`
	// Text is the template, for quoting.
	Text string `json:"text,omitempty"`
}

// WholeFile returns the source of a template that is a file of its own.
func WholeFile(path string) Source { return Source{File: path, Line: 1, Verbatim: true} }

// Sources are keyed by a template's name: a key of the ConfigMap, or a field such as message.subject.
type Sources map[string]Source
