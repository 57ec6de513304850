// Command follow-mode shows how an application follows a cutover. It prints where it would write,
// ten times a second:
//
//	go run ./examples/follow-mode http://127.0.0.1:9410
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"sync"
	"time"
)

// follower knows which side takes the writes.
type follower struct {
	mu      sync.Mutex
	side    string        // "source", "targets" or "none"
	changed chan struct{} // closed when side changes
}

// follow polls for ever. While binsync is down the last side stands: if that is wrong, the fence
// turns the write into an error.
func (f *follower) follow(address string) {
	client := http.Client{Timeout: 40 * time.Second}
	for known := ""; ; {
		mode, side, err := poll(&client, address, known)
		if err != nil {
			log.Print(err)
			time.Sleep(200 * time.Millisecond)
			continue
		}
		known = mode
		f.mu.Lock()
		close(f.changed)
		f.side, f.changed = side, make(chan struct{})
		f.mu.Unlock()
	}
}

// poll returns as soon as the mode is another than known, or after 30 seconds.
func poll(client *http.Client, address, known string) (mode, side string, err error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, address+"/v1/mode?wait=30s&since="+known, nil) //nolint:gosec // the user's own daemon
	if err != nil {
		return "", "", err
	}
	response, err := client.Do(request) //nolint:gosec // likewise
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	var answer struct{ Mode, Write string }
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Mode, answer.Write, err
}

// writeSide waits through a switch. Call it before each transaction, and again before retrying one
// that failed with error 1146 (no such table) or 1213 (deadlock).
func (f *follower) writeSide(ctx context.Context) (string, error) {
	for {
		f.mu.Lock()
		side, changed := f.side, f.changed
		f.mu.Unlock()
		if side != "none" {
			return side, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: follow-mode http://HOST:PORT")
	}
	f := &follower{side: "none", changed: make(chan struct{})}
	go f.follow(os.Args[1])
	for range time.Tick(100 * time.Millisecond) {
		side, err := f.writeSide(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("writing to the", side)
	}
}
