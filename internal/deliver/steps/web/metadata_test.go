package web_test

import (
	"strings"
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
	"mizzen.dev/mizzen/test/fakenet"
)

func TestNoRequestOfAStepReachesAMetadataAddress(t *testing.T) {
	ctx, server := fakenet.AsMetadata(t)
	_, err := web.Client{Transport: web.Transport(nil), Timeout: time.Minute}.Do(ctx, web.Request{URL: "http://" + server})
	fakenet.RequireRefused(t, "the request", err)
	if shown := redact.Withhold(err).Error(); !strings.Contains(shown, "metadata address") || strings.Contains(shown, "localhost") {
		t.Errorf("after a Secret has been read, the error is %q", shown)
	}
}
