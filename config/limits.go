package config

// Limits bound what one Application may ask for.
type Limits struct {
	Components, RenderedObjects, PropertyDepth      int
	RenderedBytes, TemplateBytes, DecompressedBytes int64
}
