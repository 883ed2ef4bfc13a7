package inbox

import (
	"bufio"
	"bytes"
	"net"
	"strings"
)

// CountingSMTP serves a relay, without TLS or AUTH, that accepts everything and
// only counts it. It returns when the listener is closed; each connection lasts
// until its client ends it.
//
// It does not use go-smtp, which looks at a message byte by byte, and so would
// take more of a benchmark's cores than the sender does.
func CountingSMTP(listener net.Listener, counts *Counts) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go countSession(conn, counts)
	}
}

func countSession(conn net.Conn, counts *Counts) {
	defer conn.Close()
	in := bufio.NewReaderSize(conn, 64<<10)
	replies := []byte("220 inbox.invalid ESMTP\r\n")
	recipients := 0
	for {
		if in.Buffered() == 0 { // Pipelined commands are answered together.
			if _, err := conn.Write(replies); err != nil {
				return
			}
			replies = replies[:0]
		}
		line, err := in.ReadSlice('\n')
		if err != nil {
			return
		}
		reply := "250 OK\r\n"
		switch strings.ToUpper(string(line[:min(len(line), 4)])) {
		case "EHLO":
			reply = "250-inbox.invalid\r\n250-PIPELINING\r\n250-8BITMIME\r\n250 SMTPUTF8\r\n"
		case "MAIL":
			recipients = 0
		case "RCPT":
			recipients++
		case "DATA":
			if _, err := conn.Write(append(replies, "354 Go ahead\r\n"...)); err != nil {
				return
			}
			replies = replies[:0]
			size, err := skipMessage(in)
			if err != nil {
				return
			}
			counts.add(recipients, size)
		case "QUIT":
			_, _ = conn.Write(append(replies, "221 Bye\r\n"...))
			return
		}
		replies = append(replies, reply...)
	}
}

// skipMessage reads through the dot that ends a message, and returns the message's size.
func skipMessage(in *bufio.Reader) (size int64, err error) {
	const end = "\r\n.\r\n"
	for {
		if _, err := in.Peek(len(end)); err != nil {
			return 0, err
		}
		window, _ := in.Peek(in.Buffered())
		// Dots are rarer than line breaks, which makes them quicker to search for.
		for from := 2; ; from++ {
			i := bytes.Index(window[from:], []byte(end[2:]))
			if i < 0 {
				break
			}
			if from += i; string(window[from-2:from]) == end[:2] {
				_, err := in.Discard(from + len(end) - 2)
				return size + int64(from), err
			}
		}
		skipped, _ := in.Discard(len(window) - len(end) + 1) // The end may straddle two reads.
		size += int64(skipped)
	}
}
