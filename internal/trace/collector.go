package trace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	requestTimeout = 10 * time.Second
	retryFor       = time.Minute
)

// collector receives OTLP over HTTP.
type collector struct {
	url      string
	headers  map[string]string
	resource resource
}

// collectorFromEnv reads OpenTelemetry's standard variables, and returns nil if they ask for no export.
func collectorFromEnv() (*collector, error) {
	address := os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	if base := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"); address == "" && base != "" {
		address = strings.TrimRight(base, "/") + "/v1/traces"
	}
	if address == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(os.Getenv("OTEL_TRACES_EXPORTER"), "none") {
		return nil, nil
	}
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the OTLP endpoint is not a URL such as http://localhost:4318")
	}
	headers, headersErr := pairs(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS"), os.Getenv("OTEL_EXPORTER_OTLP_HEADERS")), "the OTLP headers")
	about, aboutErr := pairs(os.Getenv("OTEL_RESOURCE_ATTRIBUTES"), "OTEL_RESOURCE_ATTRIBUTES")
	if err := errors.Join(headersErr, aboutErr); err != nil {
		return nil, err
	}
	c := &collector{url: address, headers: headers}
	about["service.name"] = cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), about["service.name"], "vigil")
	for _, key := range slices.Sorted(maps.Keys(about)) {
		c.resource.Attributes.text(key, about[key])
	}
	return c, nil
}

// pairs parses a list of key=value. Its error quotes none of it, as it may hold keys.
func pairs(list, what string) (map[string]string, error) {
	found := map[string]string{}
	for pair := range strings.FieldsFuncSeq(strings.TrimSpace(list), func(r rune) bool { return r == ',' }) {
		key, escaped, ok := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !ok || err != nil {
			return nil, fmt.Errorf("write %s as key=value,key=value, with %%25 for a percent sign", what)
		}
		found[strings.TrimSpace(key)] = value
	}
	return found, nil
}

// send retries what the protocol says may be retried.
func (c *collector) send(ctx context.Context, spans []otlpSpan) error {
	body, err := json.Marshal(exportRequest{[]resourceSpans{{c.resource, []scopeSpans{{scope{"vigil"}, spans}}}}})
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, c.post(ctx, body) }, backoff.WithMaxElapsedTime(retryFor))
	return err
}

func (c *collector) post(ctx context.Context, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err) // Without the URL, which may hold a key.
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // So that the connection can be kept.
	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the collector answered %s", response.Status)
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
			return fmt.Errorf("%w: %w", err, backoff.RetryAfter(seconds))
		}
		return err
	}
	return backoff.Permanent(err)
}
