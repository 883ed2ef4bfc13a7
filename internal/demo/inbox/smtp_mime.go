package inbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"
	"time"
	"unicode/utf8"
)

// decodeMIME reads a message as a mail program would, with its line breaks as "\n".
func decodeMIME(raw []byte, allowUTF8 bool) (Mail, error) {
	m := Mail{Headers: map[string]string{}, At: time.Now()}
	lines := bytes.Count(raw, []byte("\r\n"))
	if bytes.Count(raw, []byte("\n")) != lines || bytes.Count(raw, []byte("\r")) != lines {
		return m, errors.New("a line does not end with CRLF")
	}
	if !allowUTF8 && !isASCII(string(raw)) {
		return m, errors.New("the message is not 7-bit")
	}
	message, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return m, err
	}
	if _, err := message.Header.Date(); err != nil {
		return m, fmt.Errorf("header Date: %w", err)
	}
	for name, values := range message.Header {
		if len(values) > 1 {
			return m, fmt.Errorf("header %s is repeated", name)
		}
		if err := m.setHeader(name, values[0]); err != nil {
			return m, fmt.Errorf("header %s: %w", name, err)
		}
	}
	err = m.readPart(textproto.MIMEHeader(message.Header), message.Body)
	return m, err
}

func (m *Mail) setHeader(name, value string) (err error) {
	switch name {
	case "Content-Type", "Content-Transfer-Encoding", "Mime-Version":
	case "To":
		_, err = decodeMailbox(value)
	case "From":
		m.From, err = decodeMailbox(value)
	case "Reply-To":
		m.ReplyTo, err = decodeMailbox(value)
	case "Subject":
		m.Subject, err = new(mime.WordDecoder).DecodeHeader(value)
	default:
		m.Headers[name], err = new(mime.WordDecoder).DecodeHeader(value)
	}
	return err
}

func decodeMailbox(value string) (string, error) {
	a, err := mail.ParseAddress(value)
	if err != nil {
		return "", err
	}
	return mailbox(a.Name, a.Address), nil
}

func (m *Mail) readPart(header textproto.MIMEHeader, body io.Reader) error {
	mediaType, params, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil {
		return err
	}
	if mediaType == "multipart/alternative" {
		return m.readAlternatives(multipart.NewReader(body, params["boundary"]))
	}
	if header.Get("Content-Transfer-Encoding") == "quoted-printable" {
		body = quotedprintable.NewReader(body)
	}
	decoded, err := io.ReadAll(body)
	text := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	switch {
	case mediaType == "text/html":
		m.HTML = text
	case mediaType == "text/plain" && m.HTML == "": // The last alternative is the one that is shown.
		m.Text = text
	default:
		return fmt.Errorf("unexpected %s part", mediaType)
	}
	return err
}

func (m *Mail) readAlternatives(parts *multipart.Reader) error {
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { // A wrapped EOF is a missing last boundary.
			return nil
		}
		if err != nil {
			return err
		}
		if err := m.readPart(part.Header, part); err != nil {
			return err
		}
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
