package inbox

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"net"
	"strings"
	"sync/atomic"
	"time"
)

// CountingRelay is a relay, without AUTH, that accepts everything and only counts it.
//
// It does not use go-smtp, which looks at a message byte by byte, and so would
// take more of a benchmark's cores than the sender does.
type CountingRelay struct {
	Counts *Counts
	// TLS, if set, has the relay take mail only after STARTTLS.
	TLS *tls.Config
	// Latency, if set, says how long the relay takes to accept its nth message.
	Latency func(n int64) time.Duration
}

// Serve returns when the listener is closed. Each connection lasts until its client ends it.
func (r CountingRelay) Serve(listener net.Listener) error {
	var messages atomic.Int64
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go r.session(conn, &messages)
	}
}

func (r CountingRelay) session(conn net.Conn, messages *atomic.Int64) {
	defer conn.Close()
	needsTLS := r.TLS != nil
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
			if needsTLS {
				reply = "250-inbox.invalid\r\n250 STARTTLS\r\n"
			}
		case "STAR":
			if !needsTLS {
				return
			}
			if _, err := conn.Write(append(replies, "220 Ready\r\n"...)); err != nil {
				return
			}
			conn, needsTLS = tls.Server(conn, r.TLS), false
			in.Reset(conn)
			replies, reply = replies[:0], ""
		case "MAIL":
			if needsTLS {
				_, _ = conn.Write(append(replies, "530 5.7.0 Issue STARTTLS first\r\n"...))
				return
			}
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
			if r.Latency != nil {
				time.Sleep(r.Latency(messages.Add(1)))
			}
			r.Counts.add(recipients, size)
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
