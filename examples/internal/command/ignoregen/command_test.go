package ignoregen

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestProgram(t *testing.T) {
	const template = "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Values.name }} }, " +
		"data: { {{ .Values.key }}: {{ uuidv4 }} } }"
	chart := chartserver.Chart{
		Name:    "web",
		Version: "1.0.0",
		Files:   map[string]string{"templates/a.yaml": template, "values.yaml": "{name: a, key: k}"},
	}
	server := httptest.NewServer(chartserver.Repository("", chart))
	defer server.Close()
	t.Chdir(testkit.Write(testkit.Folder(t, chart.Under("web/")),
		map[string]string{"a.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: p}, x: 1}"}))
	for _, test := range []struct {
		args, stdin, want string
		status            int
	}{
		{
			args: "web",
			want: "- /data/k\n  kind: Secret\n  name: a\nsyncPolicy:\n  syncOptions:\n" +
				"  - RespectIgnoreDifferences=true\n",
		},
		{
			args:  "-f - web --set name=b -n ns",
			stdin: "{name: c, key: l}",
			want:  "- /data/l\n  kind: Secret\n  name: b\n  namespace: ns\n",
		},
		{args: "web --version 1.x -o json --repo " + server.URL, want: `"findings": []`},
		{args: "--manifests a.yaml -", stdin: "{apiVersion: v1, kind: Pod, metadata: {name: p}, x: 2}", want: "- /x\n"},
		{
			args:   "--manifests a.yaml -",
			stdin:  "{apiVersion: v1, kind: Pod, metadata: {name: q}}",
			want:   "ERROR    unstable-name",
			status: 1,
		},
		{args: "web --server-side", want: "- select(.metadata.uid != null) | .data.k"},
		{args: "web --server-side", want: "ServerSideDiff=true"},
		{args: "web --remedy", want: "Still generated: Secret"},
		{args: "web --remedy -o json", want: `"remaining": 1`},
		{args: "web --argo-version three", want: "invalid Argo CD version", status: 2},
		{args: "web -f -", stdin: "a: [", want: "standard input: line 1", status: 2},
		{args: "gone", want: "no such chart", status: 2},
		{args: "", want: "give one chart", status: 2},
	} {
		stdout, stderr, status := clitest.Run(t, Command, test.stdin, strings.Fields(test.args)...)
		if status != test.status || !strings.Contains(stdout+stderr, test.want) {
			t.Errorf("%s: status %d, output:\n%s%s", test.args, status, stdout, stderr)
		}
	}
}
