package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/hustings/hustings/status"
)

const (
	// A new leader is sent at once. Any other change is found by looking.
	lookInterval = 100 * time.Millisecond
	// Silence for longer than this tells a watcher that it has lost the member.
	repeatInterval = time.Second
)

// watch streams the status report as server-sent events.
func (a *api) watch(w http.ResponseWriter, r *http.Request) {
	select {
	case a.watchers <- struct{}{}:
		defer func() { <-a.watchers }()
	default:
		answer(w, false, fmt.Sprintf("there are already %d watchers", mostWatchers))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	if r.Method == http.MethodHead {
		return
	}
	leaders := a.election.Watch(r.Context())
	look := time.Tick(lookInterval)
	var sent status.Report
	var sentAt time.Time
	for {
		select {
		case _, open := <-leaders:
			if !open {
				return
			}
		case <-look:
		}
		report := a.election.Status()
		if time.Since(sentAt) < repeatInterval && reflect.DeepEqual(steady(report), sent) {
			continue
		}
		if sendEvent(w, report) != nil {
			return
		}
		sent, sentAt = steady(report), time.Now()
	}
}

// steady returns a report without the figures that change all the time.
func steady(report status.Report) status.Report {
	report.LeaseLeftMs = 0
	report.Members = slices.Clone(report.Members)
	for i := range report.Members {
		report.Members[i].RoundTripMs = 0
	}
	return report
}

func sendEvent(w http.ResponseWriter, report status.Report) error {
	data, err := json.Marshal(report)
	if err != nil {
		return err
	}
	stream := http.NewResponseController(w)
	if err := stream.SetWriteDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
		return err
	}
	return stream.Flush()
}
