package render

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// schemaURL is the address that Helm gives a chart's schema. Nothing is read from it.
const schemaURL = "file:///values.schema.json"

// checkSchemas holds merged values against the schemas of a chart and its subcharts.
//
// Before 4.3.3, Helm's validator would download or open whatever a schema refers to. This one reads only the
// chart, so it skips a schema that needs another document, and leaves that check to Argo CD.
func (h Helm) checkSchemas(c *chart.Chart, values map[string]any) error {
	var problems []error
	if err := h.checkSchema(c.Schema, values); err != nil {
		problems = append(problems, fmt.Errorf("%s:\n%w", c.Name(), err))
	}
	for _, sub := range c.Dependencies() {
		problems = append(problems, h.checkSchemas(sub, jsontree.Get[map[string]any](values, sub.Name())))
	}
	return errors.Join(problems...)
}

func (h Helm) checkSchema(text []byte, values map[string]any) (err error) {
	if text == nil {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the schema broke the validator: %v", cause)
		}
	}()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	loader := &refusingLoader{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(loader)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if loader.asked != "" && h >= Helm43 && !strings.HasPrefix(loader.asked, "urn:") {
		return errors.New("it refers to a document outside the chart, which Argo CD refuses from 3.6.6; set skipSchemaValidation")
	}
	if loader.asked != "" {
		return nil
	}
	if err != nil {
		return err
	}
	if err := schema.Validate(values); err != nil {
		// The first line only names the made-up address.
		_, details, _ := strings.Cut(err.Error(), "\n")
		return errors.New(details)
	}
	return nil
}

// refusingLoader is asked for every document but the schema itself and the standard drafts, which are built in.
type refusingLoader struct{ asked string }

// Load implements jsonschema.URLLoader.
func (l *refusingLoader) Load(url string) (any, error) {
	l.asked = url
	return nil, errors.New("the document is outside the chart")
}
