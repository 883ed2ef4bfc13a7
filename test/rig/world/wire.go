package world

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
)

// Frame is one operation of the NATS client protocol, with its payload.
type Frame struct {
	// Subject is empty unless the frame carries a message.
	Subject string
	Bytes   []byte
}

// Relay copies NATS frames until a connection breaks, or pass returns false.
// pass sees each frame first, and may change its bytes.
func Relay(to io.Writer, from io.Reader, pass func(Frame) bool) {
	reader := bufio.NewReader(from)
	for {
		frame, err := readFrame(reader)
		if err != nil || !pass(frame) {
			return
		}
		if _, err := to.Write(frame.Bytes); err != nil {
			return
		}
	}
}

func readFrame(r *bufio.Reader) (Frame, error) {
	line, err := r.ReadBytes('\n')
	fields := bytes.Fields(line)
	if err != nil || len(fields) < 3 {
		return Frame{Bytes: line}, err
	}
	switch string(fields[0]) {
	case "PUB", "HPUB", "MSG", "HMSG": // The last field is the size, without the closing CRLF.
		size, err := strconv.Atoi(string(fields[len(fields)-1]))
		if err != nil {
			return Frame{}, err
		}
		whole := append(line, make([]byte, size+2)...)
		_, err = io.ReadFull(r, whole[len(line):])
		return Frame{Subject: string(fields[1]), Bytes: whole}, err
	}
	return Frame{Bytes: line}, nil
}
