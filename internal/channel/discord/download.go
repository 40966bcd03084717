package discord

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// maxLinks bounds the links that are kept for files that nobody downloads, such as a stranger's.
const maxLinks = 256

// keepLinks saves Download a request, which would also need the right to read the channel's history.
func (c *Channel) keepLinks(m *message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.links) >= maxLinks {
		clear(c.links)
	}
	for _, file := range m.files() {
		c.links[m.ref(file)] = file.URL
	}
	if original := m.RepliesTo; original != nil {
		for _, file := range original.files() {
			c.links[original.ref(file)] = file.URL
		}
	}
}

// Download opens an attachment. A Ref holds ids and no link, so only links from Discord itself
// are fetched, and one that has expired is asked for again.
func (c *Channel) Download(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	c.mu.Lock()
	link, kept := c.links[file.Ref]
	delete(c.links, file.Ref)
	c.mu.Unlock()
	if kept {
		if body, err := c.fetch(ctx, link); !refused(err) {
			return body, err
		}
	}
	link, err := c.freshLink(ctx, file.Ref)
	if err != nil {
		return nil, err
	}
	return c.fetch(ctx, link)
}

func (c *Channel) freshLink(ctx context.Context, ref string) (string, error) {
	ids := strings.Split(ref, "/")
	if len(ids) != 3 || slices.ContainsFunc(ids, func(id string) bool { return parseID(id) == 0 }) {
		return "", &chat.RefusedError{Reason: "that is not a file from Discord"}
	}
	var m message
	err := c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointChannelMessage(ids[0], ids[1])}, &m)
	if err != nil && !notFound(err) {
		return "", err
	}
	for _, file := range m.files() {
		if file.ID == ids[2] {
			return file.URL, nil
		}
	}
	return "", &chat.RefusedError{Reason: "the file has been deleted from Discord"}
}

// fetch does not send the token: a link carries its own signature.
func (c *Channel) fetch(ctx context.Context, link string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, &chat.RefusedError{Reason: "Discord gave a malformed link to the file"}
	}
	client := http.Client{Transport: c.transport, CheckRedirect: stayPut, Timeout: transferTimeout}
	resp, err := client.Do(req)
	if err != nil {
		return nil, c.classify(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	resp.Body.Close()
	err = fmt.Errorf("HTTP %d from Discord's file server", resp.StatusCode)
	if platform.IsFinalStatus(resp.StatusCode) {
		err = &chat.RefusedError{Reason: err.Error()}
	}
	return nil, err
}
