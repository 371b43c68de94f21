package wire

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NewClient is client.New for a client that sends the plain writes of records through Records. It needs the options HTTPClient and Scheme.
func NewClient(config *rest.Config, options client.Options) (client.Client, error) {
	usual, err := client.New(config, options)
	if err != nil {
		return nil, err
	}
	records, err := NewRecords(config, options.HTTPClient, options.Scheme)
	return recordsClient{usual, records}, err
}

type recordsClient struct {
	client.Client
	records Records
}

func (c recordsClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if len(options) > 0 || !IsRecord(object) {
		return c.Client.Create(ctx, object, options...)
	}
	return c.records.create(ctx, object)
}

func (c recordsClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	if len(options) > 0 || !IsRecord(object) {
		return c.Client.Update(ctx, object, options...)
	}
	return c.records.update(ctx, object)
}

func (c recordsClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if len(options) > 0 || !IsRecord(object) {
		return c.Client.Patch(ctx, object, patch, options...)
	}
	return c.records.patch(ctx, object, patch)
}

func (c recordsClient) Status() client.SubResourceWriter {
	return statusWriter{c.Client.Status(), c.records}
}

type statusWriter struct {
	client.SubResourceWriter
	records Records
}

func (w statusWriter) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	if len(options) > 0 || !IsRecord(object) {
		return w.SubResourceWriter.Update(ctx, object, options...)
	}
	return w.records.update(ctx, object, "status")
}

func (w statusWriter) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if len(options) > 0 || !IsRecord(object) {
		return w.SubResourceWriter.Patch(ctx, object, patch, options...)
	}
	return w.records.patch(ctx, object, patch, "status")
}
