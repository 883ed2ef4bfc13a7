package inbox

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestSMTPRefusesWhatAMailProgramWouldMisread(t *testing.T) {
	const header = "Date: Tue, 12 Jan 2027 08:00:00 +0000\r\nContent-Type: text/plain\r\n"
	if m, err := decodeMIME([]byte(header+"\r\nHello\r\n"), false); err != nil || m.Text != "Hello\n" {
		t.Fatalf("a sound message gives %+v, %v", m, err)
	}
	for name, raw := range map[string]string{
		"bare line feed": header + "\r\nHello\nagain\r\n",
		"8-bit text":     header + "\r\né\r\n",
		"two subjects":   header + "Subject: a\r\nSubject: b\r\n\r\n",
		"no date":        "Content-Type: text/plain\r\n\r\n",
		"no last boundary": strings.Replace(header, "text/plain", "multipart/alternative; boundary=b",
			1) + "\r\n--b\r\nContent-Type: text/plain\r\n\r\nHello\r\n",
	} {
		if _, err := decodeMIME([]byte(raw), false); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestCountingFindsTheEndOfAMessageAcrossReads(t *testing.T) {
	const message = "A sentence.\r\n..\r\n..stuffed\r\n"
	for _, split := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		in := bufio.NewReader(split(strings.NewReader(message + ".\r\nQUIT")))
		size, err := skipMessage(in)
		if rest, _ := io.ReadAll(in); err != nil || size != int64(len(message)) || string(rest) != "QUIT" {
			t.Errorf("size %d, then %q: %v", size, rest, err)
		}
	}
}
