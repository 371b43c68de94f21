package definition

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	cueschema "mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/internal/plan/spechash"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// noParameters is the schema of a definition without a template.
const noParameters = `{"type":"object"}`

// noSchemaError says why a template gives no schema.
type noSchemaError struct{ cause string }

func (e *noSchemaError) Error() string { return "no schema of the parameters: " + e.cause }

// storeSchemas keeps the ConfigMaps of the definition and of its current revision.
func (s *scope) storeSchemas(ctx context.Context) error {
	if len(support.InDefinition(s.definition.Object)) > 0 {
		return nil // its template alone would give a wrong schema, or none
	}
	targets := []schemaTarget{s.targetFor(s.asOwner(), s.definition)}
	if s.current != nil {
		targets = append(targets, s.targetFor(ownerReference(revisionKind, s.current), s.definition))
	}
	schema, err := s.storedSchema(ctx, targets)
	if schema == "" && err == nil {
		schema, err = s.schemaOf(ctx, s.definition)
	}
	s.evaluating = s.waitsFor(err)
	if s.evaluating {
		return nil
	}
	if _, none := errors.AsType[*noSchemaError](err); none {
		s.fault(err)
		return nil
	}
	for _, target := range targets {
		if err == nil {
			err = s.storeSchema(ctx, target, schema)
		}
	}
	if _, taken := errors.AsType[*nameTakenError](err); taken {
		s.fault(err)
		return nil
	}
	if err == nil {
		s.definition.Status.ConfigMapRef = targets[0].Name
	}
	return err
}

// storedSchema returns the schema of the current spec if it need not be evaluated: the revision holds that
// spec, its ConfigMap was made for that very revision, and the definition's ConfigMap agrees.
func (s *scope) storedSchema(ctx context.Context, targets []schemaTarget) (string, error) {
	if s.current == nil {
		return "", nil
	}
	var schema string
	for _, target := range targets {
		stored, err := s.cachedConfigMap(ctx, target)
		isUsable := stored != nil && target.controls(stored) && stored.Data[oam.SchemaKey] != ""
		if !isUsable || schema != "" && schema != stored.Data[oam.SchemaKey] {
			return "", err
		}
		schema = stored.Data[oam.SchemaKey]
	}
	// One from vela-core, or from an earlier version, may lack types. Any other stays as it is spelled.
	if typed, err := cueschema.ForForms([]byte(schema)); err == nil && !jsonpatch.Equal(typed, []byte(schema)) {
		return string(typed), nil
	}
	return schema, nil
}

// restoreOlderSchemas creates the missing ConfigMaps of earlier revisions. An error in an earlier template is not reported on
// the current spec.
func (s *scope) restoreOlderSchemas(ctx context.Context) error {
	for _, revision := range s.stored {
		held, _ := catalog.HeldBy(revision)
		target := s.targetFor(ownerReference(revisionKind, revision), held)
		stored, err := s.cachedConfigMap(ctx, target)
		if err == nil && stored == nil && revision != s.current && len(support.InDefinition(held.Object)) == 0 {
			var schema string
			schema, err = s.schemaOf(ctx, held)
			if err == nil {
				err = s.storeSchema(ctx, target, schema)
			}
		}
		_, none := errors.AsType[*noSchemaError](err)
		_, taken := errors.AsType[*nameTakenError](err)
		if err != nil && !none && !taken && !s.waitsFor(err) {
			return err
		}
	}
	return nil
}

// waitsFor reports whether err means that an evaluation goes on in the background, and if so requeues the definition for when
// it ends.
func (s *scope) waitsFor(err error) bool {
	slow, isSlow := errors.AsType[*cueeval.SlowError](err)
	if isSlow {
		s.wakeWhen(slow.Done, s.request)
	}
	return isSlow
}

// schemaOf works out the OpenAPI schema of a definition's parameters.
func (s *scope) schemaOf(ctx context.Context, definition catalog.Definition) (string, error) {
	source, terraform := definition.Template(), definition.Schematic != nil && definition.Schematic.Terraform != nil
	if terraform && (definition.Schematic.CUE == nil || definition.Schematic.CUE.Template == "") {
		return s.schemaOfModule(definition)
	}
	if source == "" {
		return noParameters, nil
	}
	if err := s.checkSize(source); err != nil {
		return "", err
	}
	hash := spechash.Definition(definition.Object)
	if err := s.cachedState.overLimit[hash]; err != nil {
		return "", err
	}
	answer, err := s.evaluator.Schema(ctx, cueeval.SchemaRequest{Template: cueeval.Template{Source: source}})
	if limit, exceeded := errors.AsType[*cueeval.LimitError](err); exceeded {
		s.cachedState.overLimit[hash] = &noSchemaError{limit.Error()}
		return "", s.cachedState.overLimit[hash]
	}
	if err != nil {
		return "", err
	}
	if len(answer.OpenAPI) == 0 {
		return "", &noSchemaError{answer.Problem}
	}
	text, err := cueschema.ForForms(answer.OpenAPI)
	return string(text), err
}

func (s *scope) schemaOfModule(definition catalog.Definition) (string, error) {
	module := definition.Schematic.Terraform
	if err := s.checkSize(module.Configuration); err != nil {
		return "", err
	}
	schema, err := terraformSchema(module)
	if err != nil {
		return "", &noSchemaError{err.Error()}
	}
	text, err := json.Marshal(schema)
	if err == nil {
		text, err = cueschema.ForForms(text)
	}
	return string(text), err
}

func (s *scope) checkSize(source string) error {
	if limit := s.options.MaxTemplateBytes; int64(len(source)) > limit {
		return &noSchemaError{fmt.Sprintf("the template has %d bytes, over the limit of %d (--max-template-bytes)", len(source), limit)}
	}
	return nil
}
