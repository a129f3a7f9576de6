package local

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptrace"

	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/status"
)

// A kept connection could be to an earlier process.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Status asks the member's HTTP API for its view.
func (m *Member) Status(ctx context.Context) (status.Report, error) {
	var report status.Report
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+m.HTTP+"/v1/status", nil)
	if err != nil {
		return report, err
	}
	response, err := client.Do(request)
	if err != nil {
		return report, err
	}
	defer response.Body.Close()
	return report, json.NewDecoder(response.Body).Decode(&report)
}

// WakeAndAsk wakes a frozen member once a request for its status is waiting, and
// so returns the first thing that it says.
func (m *Member) WakeAndAsk(ctx context.Context) (status.Report, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return m.Status(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) {
			if err := m.Wake(); err != nil {
				cancel(err)
			}
		},
	}))
}

// Resign asks the member to hand over the default election, to heir unless that
// is empty. It does not wait for a successor.
func (m *Member) Resign(ctx context.Context, heir string) error {
	members := quorum.Client{Peers: map[string]string{m.Name: m.Address}}
	if len(m.SecretFiles) > 0 {
		var err error
		if members.Security.Secret, err = config.ReadSecret(m.SecretFiles[0]); err != nil {
			return err
		}
	}
	token, err := members.AskToResign(ctx, m.Name, "default", heir)
	if err == nil && token == 0 {
		return fmt.Errorf("%s does not lead", m.Name)
	}
	return err
}
