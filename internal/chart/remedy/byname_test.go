package remedy_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/chart/remedy"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestByName(t *testing.T) {
	c := chartOf("{auth: {password: '', existingSecret: ''}, mail: {token: '', secretName: ''}, apiKey: x, host: a}",
		unless(".Values.auth.existingSecret",
			secret("db", `password: {{ .Values.auth.password | default (randAlphaNum 9) | b64enc }}`)),
		secret("api", "key: {{ b64enc .Values.apiKey }}"),
		deployment(env(
			variable(nameFrom(".Values.auth.existingSecret", "db"), "password"),
			"{{ if .Values.mail.secretName }}"+variable("{{ .Values.mail.secretName }}", "token")+
				"{{ else }}{ name: TOKEN, value: '{{ .Values.mail.token }}' }{{ end }}",
		), ""))
	forPassword := []string{"auth.existingSecret=db", "db has [password], replaces [db]"}
	forToken := []string{"mail.secretName=rel-mail-secretname", "rel-mail-secretname has [token], replaces []"}

	ask := func(paths ...[]string) map[string][]string {
		answers := map[string][]string{}
		for _, a := range testkit.Must(remedy.ByName(t.Context(), c, options(), paths)) {
			lines := describe(a.Remedy)
			if a.Unused {
				lines = append(lines, "unused")
			}
			answers[strings.Join(a.Path, ".")] = lines
		}
		return answers
	}
	testkit.Equal(t, "known paths",
		map[string][]string{"auth.password": forPassword, "mail.token": forToken, "apiKey": nil, "host": {"unused"}},
		ask([]string{"auth", "password"}, []string{"mail", "token"}, []string{"apiKey"}, []string{"host"}))
	testkit.Equal(t, "unknown paths", map[string][]string{"auth.password": forPassword, "mail.token": forToken}, ask())

	if _, err := remedy.ByName(t.Context(), c, options(), [][]string{{}}); err == nil {
		t.Error("an empty path was accepted")
	}
}

func TestByNameRefusesASettingThatLeavesTheValueInUse(t *testing.T) {
	c := chartOf("", unless(existing, secret("db", "password: {{ b64enc .Values.password }}")), itsReader,
		object("v1", "ConfigMap", "url", "data: { url: '{{ .Values.password }}' }"))
	got := testkit.Must(remedy.ByName(t.Context(), c, options(), [][]string{{"password"}}))
	testkit.Equal(t, "settings", nil, describe(got[0].Remedy))
}
