package testenv

import (
	"os"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
)

// Browser starts the chromium on PATH, without a window, until the test ends.
// It resolves no name but localhost, so a test reaches only its own servers.
func Browser(t testing.TB) *rod.Browser {
	t.Helper()
	// Leakless would unpack and run a program of its own.
	chromium := launcher.New().Bin(Program(t, "chromium")).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-background-networking").Set("disable-component-update").Set("no-proxy-server").
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1")
	address, err := chromium.Launch()
	if err != nil {
		t.Fatalf("starting chromium: %v", err)
	}
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(address).NoDefaultDevice()
	if err := browser.Connect(); err != nil {
		t.Fatalf("connecting to chromium: %v", err)
	}
	return browser
}
