package render

import "daybreak.email/daybreak/api/v1alpha1"

// maxDisplayName is in bytes. A longer name is shortened.
const maxDisplayName = 256

// displayName is the name in message.from or replyTo. It has no program if it is
// the same for everyone, since the provider then takes it from the campaign.
type displayName struct{ program *program }

func (l *library) displayName(field string, a *v1alpha1.Address) (displayName, error) {
	if a == nil || a.Fixed() == *a {
		return displayName{}, nil
	}
	p, err := l.compile(field, a.Name, formatText)
	return displayName{p}, err
}

func (n displayName) render(r *run) (string, error) {
	if n.program == nil {
		return "", nil
	}
	name, err := n.program.text(r)
	return shorten(oneLine(name), maxDisplayName), err
}
