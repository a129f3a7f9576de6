package hustingshttp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/hustings/hustings/status"
)

// watch streams the status report as server-sent events.
func (a *api) watch(w http.ResponseWriter, r *http.Request, first status.Report) {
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
	for report, err := range a.node.Reports(r.Context(), first.Election) {
		if err != nil || sendEvent(w, report) != nil {
			return
		}
	}
}

func sendEvent(w http.ResponseWriter, report status.Report) error {
	data, err := json.Marshal(report)
	if err != nil {
		return err
	}
	stream := http.NewResponseController(w)
	_ = stream.SetWriteDeadline(time.Now().Add(writeTimeout)) // the user's middleware may not offer one
	if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
		return err
	}
	return stream.Flush()
}
