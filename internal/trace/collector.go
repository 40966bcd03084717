package trace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

const (
	requestTimeout = 10 * time.Second
	retryFor       = time.Minute
)

// collector is where spans are sent. OpenTelemetry's client encodes them, adds the headers and retries.
type collector struct {
	client   otlptrace.Client
	resource *resourcepb.Resource
}

// collectorFromEnv reads OpenTelemetry's standard variables, and returns nil if they ask for no export.
func collectorFromEnv() (*collector, error) {
	base := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")
	whole := os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	disabled := strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") ||
		strings.EqualFold(os.Getenv("OTEL_TRACES_EXPORTER"), "none")
	if disabled || base == "" && whole == "" {
		return nil, nil
	}
	endpoint, err := url.Parse(cmp.Or(whole, strings.TrimRight(base, "/")+"/v1/traces"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the OTLP endpoint is not a URL such as http://localhost:4318")
	}
	client := otlptracehttp.NewClient(
		otlptracehttp.WithEndpointURL(endpoint.Scheme+"://"+endpoint.Host),
		otlptracehttp.WithHTTPClient(&http.Client{Transport: endpointTransport{endpoint}, Timeout: requestTimeout}),
		otlptracehttp.WithEncoding(otlptracehttp.EncodingJSON),
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{
			Enabled: true, InitialInterval: time.Second / 2, MaxInterval: retryFor / 4, MaxElapsedTime: retryFor,
		}),
	)
	if err := client.Start(context.Background()); err != nil { // It connects to nothing yet.
		return nil, err
	}
	return &collector{client: client, resource: resourceFromEnv()}, nil
}

func resourceFromEnv() *resourcepb.Resource {
	var described attributes
	fromEnv := resource.Environment()
	for _, pair := range fromEnv.Attributes() {
		described.text(string(pair.Key), pair.Value.AsString())
	}
	if name, _ := fromEnv.Set().Value("service.name"); name.AsString() == "" {
		described.text("service.name", "vigil")
	}
	return &resourcepb.Resource{Attributes: described}
}

func (c *collector) send(ctx context.Context, spans []*tracepb.Span) error {
	return c.client.UploadTraces(ctx, []*tracepb.ResourceSpans{{
		Resource:   c.resource,
		ScopeSpans: []*tracepb.ScopeSpans{{Scope: &commonpb.InstrumentationScope{Name: "vigil"}, Spans: spans}},
	}})
}

// endpointTransport sends to the endpoint's whole URL, while OpenTelemetry's client knows only the host.
// The client would drop the URL's query and login. Its errors, which are logged, would also quote the path
// and the body of a refusal, and either may hold a key.
type endpointTransport struct{ endpoint *url.URL }

func (t endpointTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Response == nil { // A redirect has a URL of its own.
		request = request.Clone(request.Context())
		request.URL = t.endpoint
		if login := t.endpoint.User; login != nil && request.Header.Get("Authorization") == "" {
			password, _ := login.Password()
			request.SetBasicAuth(login.Username(), password)
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		response.Body.Close()
		response.Body = io.NopCloser(strings.NewReader(response.Status))
		response.ContentLength = int64(len(response.Status))
	}
	return response, err
}
