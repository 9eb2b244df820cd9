package harness

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// checkExpressions reports the secret expressions that Harness will leave as they are.
func (c *checker) checkExpressions(object *unstructured.Unstructured) {
	kind := object.GetKind()
	jsontree.Walk(object.Object, "", func(pointer string, value any) {
		isCopyOfSpec := jsontree.Within(pointer, "/status") || strings.HasSuffix(pointer, "last-applied-configuration")
		if isCopyOfSpec {
			return
		}
		text, _ := value.(string)
		if strings.HasSuffix(pointer, "/plugin/name") && strings.HasPrefix(text, pluginName) {
			c.pluginUser = cmp.Or(c.pluginUser, object)
		}
		encoded := false
		if kind == "Secret" && jsontree.Within(pointer, "/data") {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				text, encoded = string(decoded), true
			}
		}
		if !strings.Contains(text, "<") {
			return // This spares nearly every text the search.
		}
		for _, expression := range identifier.FindSecretExpressions(kind, text) {
			c.pluginUser = cmp.Or(c.pluginUser, object)
			c.checkExpression(expression, placeIn(object, pointer), encoded)
		}
	})
}

func (c *checker) checkExpression(expression identifier.SecretExpression, at report.Place, encoded bool) {
	outsideSecret := errors.Is(expression.Err, identifier.ErrOutsideSecret)
	switch {
	case outsideSecret && strings.Contains(at.Field, "/plugin/"):
		c.findings.Inform(finding.SecretExpression, at,
			"The secret expression goes to a plugin. "+
				"It resolves only if it ends up in a Secret, and is not base64-encoded.")
	case outsideSecret && strings.Contains(at.Field, "/helm/"):
		c.findings.Fail(finding.SecretExpression, at,
			"The secret expression will stay as it is: Harness resolves it in a plugin, "+
				"and a source with helm cannot have one. Let the chart read a Secret that another source holds. "+
				"If you use argocd-harness-plugin with HELM_ARGS instead, switch automated sync off first: "+
				"the plugin names the release after the Application, and reads no setting under helm.")
	case outsideSecret:
		c.findings.Fail(finding.SecretExpression, at,
			"The secret expression will stay as it is: Harness resolves them only in Secrets. Move it into one.")
	case expression.Err != nil:
		c.findings.Fail(finding.SecretExpression, at, "It will stay as it is: %v. Fix it.", expression.Err)
	case isBefore(c.agentVersion, 0, 105):
		c.findings.Fail(finding.SecretExpression, at,
			"The secret expression will stay as it is: agents resolve them from version 0.105. Upgrade the agent.")
	case encoded:
		c.findings.Fail(finding.SecretExpression, at,
			"The secret expression is base64-encoded, so Harness will not see it. Move it to stringData.")
	}
}
