package definition

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/spechash"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// noParameters is the schema of a definition without a template.
const noParameters = `{"type":"object"}`

// noSchemaError says why a template gives no schema.
type noSchemaError struct{ cause string }

func (e *noSchemaError) Error() string { return "no schema of the parameters: " + e.cause }

// storeSchemas keeps the ConfigMaps of the definition and of its current revision.
func (p *pass) storeSchemas(ctx context.Context) error {
	targets := []schemaTarget{p.targetFor(p.asOwner(), p.definition)}
	if p.current != nil {
		targets = append(targets, p.targetFor(ownerReference(revisionKind, p.current), p.definition))
	}
	schema, err := p.storedSchema(ctx, targets)
	if schema == "" && err == nil {
		schema, err = p.schemaOf(ctx, p.definition)
	}
	p.evaluating = p.waitsFor(err)
	if p.evaluating {
		return nil
	}
	if _, none := errors.AsType[*noSchemaError](err); none {
		p.fault(err)
		return nil
	}
	for _, target := range targets {
		if err == nil {
			err = p.storeSchema(ctx, target, schema)
		}
	}
	if _, taken := errors.AsType[*nameTakenError](err); taken {
		p.fault(err)
		return nil
	}
	if err == nil {
		p.definition.Status.ConfigMapRef = targets[0].Name
	}
	return err
}

// storedSchema returns the schema of the current spec if it need not be evaluated: the revision holds that
// spec, its ConfigMap was made for that very revision, and the definition's ConfigMap agrees.
func (p *pass) storedSchema(ctx context.Context, targets []schemaTarget) (string, error) {
	if p.current == nil {
		return "", nil
	}
	var schema string
	for _, target := range targets {
		stored, err := p.cachedConfigMap(ctx, target)
		if stored == nil || !target.controls(stored) || schema != "" && schema != stored.Data[oam.SchemaKey] || stored.Data[oam.SchemaKey] == "" {
			return "", err
		}
		schema = stored.Data[oam.SchemaKey]
	}
	return schema, nil
}

// restoreOlderSchemas makes the missing ConfigMaps of earlier revisions. What was wrong with those is no fault of today's spec.
func (p *pass) restoreOlderSchemas(ctx context.Context) error {
	for _, revision := range p.stored {
		held, _ := catalog.HeldBy(revision)
		target := p.targetFor(ownerReference(revisionKind, revision), held)
		stored, err := p.cachedConfigMap(ctx, target)
		if err == nil && stored == nil && revision != p.current {
			var schema string
			schema, err = p.schemaOf(ctx, held)
			if err == nil {
				err = p.storeSchema(ctx, target, schema)
			}
		}
		_, none := errors.AsType[*noSchemaError](err)
		_, taken := errors.AsType[*nameTakenError](err)
		if err != nil && !none && !taken && !p.waitsFor(err) {
			return err
		}
	}
	return nil
}

// waitsFor reports whether err is that of a slow evaluation, and if so has the pass repeated when it ends.
func (p *pass) waitsFor(err error) bool {
	slow, isSlow := errors.AsType[*cueeval.SlowError](err)
	if isSlow {
		p.wakeWhen(slow.Done, p.request)
	}
	return isSlow
}

// schemaOf works out the OpenAPI schema of a definition's parameters.
func (p *pass) schemaOf(ctx context.Context, definition catalog.Definition) (string, error) {
	source, terraform := definition.Template(), definition.Schematic != nil && definition.Schematic.Terraform != nil
	if terraform && (definition.Schematic.CUE == nil || definition.Schematic.CUE.Template == "") {
		return p.schemaOfModule(definition)
	}
	if source == "" {
		return noParameters, nil
	}
	if err := p.checkSize(source); err != nil {
		return "", err
	}
	hash := spechash.Definition(definition.Object)
	if err := p.memory.overLimit[hash]; err != nil {
		return "", err
	}
	answer, err := p.evaluator.Schema(ctx, cueeval.SchemaRequest{Template: cueeval.Template{Source: source}})
	if limit, passed := errors.AsType[*cueeval.LimitError](err); passed {
		p.memory.overLimit[hash] = &noSchemaError{limit.Error()}
		return "", p.memory.overLimit[hash]
	}
	if err == nil && len(answer.OpenAPI) == 0 {
		err = &noSchemaError{answer.Problem}
	}
	return string(answer.OpenAPI), err
}

func (p *pass) schemaOfModule(definition catalog.Definition) (string, error) {
	module := definition.Schematic.Terraform
	if err := p.checkSize(module.Configuration); err != nil {
		return "", err
	}
	schema, err := terraformSchema(module)
	if err != nil {
		return "", &noSchemaError{err.Error()}
	}
	text, err := json.Marshal(schema)
	return string(text), err
}

func (p *pass) checkSize(source string) error {
	if limit := p.options.MaxTemplateBytes; int64(len(source)) > limit {
		return &noSchemaError{fmt.Sprintf("the template has %d bytes, over the limit of %d (--max-template-bytes)", len(source), limit)}
	}
	return nil
}
