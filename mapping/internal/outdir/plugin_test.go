package outdir

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// storedPluginRecord is as the third release writes it.
const storedPluginRecord = `format: 1
moves:
- {"application":{"metadata":{"name":"web"}},"record":{"format":1,"namespace":"shop","name":"web","onPlugin":true,"renderedBy":"apps"}}
`

func readPlugin(text string) (PluginRecord, error) {
	return ReadPluginRecord(fstest.MapFS{PluginRecordFile: {Data: []byte(text)}})
}

func TestStoredPluginRecordOpens(t *testing.T) {
	testkit.Equal(t, "the record", &Record{Format: 1, Namespace: "shop", Name: "web", OnPlugin: true, RenderedBy: "apps"},
		testkit.Must(readPlugin(storedPluginRecord)).Moves[0].Record)
	for _, text := range []string{"format: 2", "format: 1\nmoves: [{}]", "["} {
		_, err := readPlugin(text)
		testkit.Equal(t, text+" is refused", true, err != nil)
	}
}

func FuzzPluginRecord(f *testing.F) {
	f.Add(storedPluginRecord)
	f.Fuzz(func(t *testing.T, text string) {
		if record, err := readPlugin(text); err == nil {
			again, err := readPlugin(string(record.Marshal()))
			if err != nil || len(again.Moves) != len(record.Moves) {
				t.Errorf("what was read does not open once it is written: %v", err)
			}
		}
	})
}

func TestFinishOnThePluginArmsOnlyTheRoot(t *testing.T) {
	const root = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: root}, spec: {syncPolicy: {}}}"
	dir := testkit.Must(os.OpenRoot(testkit.Folder(t, map[string]string{PluginRecordFile: storedPluginRecord, RootFile: root})))
	defer dir.Close()
	folder, powers := Folder{dir}, Powers{Automated: &argov1.SyncPolicyAutomated{Prune: new(true)}}
	isArmed := func() bool { return strings.Contains(string(testkit.Must(dir.ReadFile(RootFile))), "prune") }

	testkit.Check(folder.Finish(testkit.Must(folder.Entries())[0].Record, powers))
	testkit.Equal(t, "after a child", []bool{true, false}, []bool{testkit.Must(folder.Entries())[0].Record.Finished, isArmed()})
	testkit.Check(folder.Finish(&Record{OnPlugin: true, Kind: "Kustomization", Name: "root"}, powers))
	testkit.Equal(t, "after the root", true, isArmed())
}
