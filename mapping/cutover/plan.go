package cutover

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/argobridge/argobridge/internal/markdown"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/redact"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

//go:embed plan.md.tmpl
var planTemplate string

// planData is what the template shows.
type planData struct {
	Command string
	// Moves are the releases with an Application, in the order in which they move.
	Moves   []move
	Blocked int
	// WithKustomizations is set if those were converted too. Kustomizations are the ones with an Application.
	WithKustomizations bool
	Kustomizations     []move
	// Staying are the Kustomizations that cannot leave Flux.
	Staying []stayer
	// Edits are the records of all that leaves Flux while what applies it stays.
	Edits      []*outdir.Record
	HasTenants bool
	// Armed is set if the Applications in the directory can already sync or delete by themselves.
	Armed bool
	// ReadFromGit is set if an Application reads files from the directory, and NeedsHelm if those are a wrapper.
	ReadFromGit, NeedsHelm bool

	// Image is the plugin's.
	Image         string
	Root          string
	ArgoNamespace string
	Config        map[string]string
	// Unfilled are the repository Secrets that wait for credentials, and HasCredentials is set if another has them.
	Unfilled       []unfilledSecret
	HasCredentials bool

	Effects, Obstacles, Unread []cause
	Others                     []kindGroup
}

// move is a release with an Application.
type move struct {
	*mapping.Release
	Record *outdir.Record
}

// Wave returns the release's sync wave.
func (m move) Wave() int { return argocd.WaveOf(m.Application) }

// ChartName returns the chart with its version.
func (m move) ChartName() string {
	chart := cmp.Or(m.Chart, &mapping.Chart{})
	if chart.Confidential {
		// Even these may have come from a Secret.
		return "see its file"
	}
	return path.Base(cmp.Or(chart.Name, redact.URLs(chart.URL))) + " " + chart.Version
}

// Afterwards says how the Application syncs once it has moved.
func (m move) Afterwards() string {
	var codes []string
	for _, f := range m.Record.Holds {
		codes = append(codes, f.Code)
	}
	switch {
	case len(codes) > 0:
		return "held: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(codes))), ", ")
	case m.Record.Adopted.Automated == nil:
		return "manual"
	}
	return "automated"
}

// stayer is a Kustomization that stays with Flux, for the sake of an object that it applies or because it is blocked.
type stayer struct{ Object, For finding.Object }

// needsEdit reports whether Flux goes on applying an object that has moved, until it is taken out of Git.
func (m Migration) needsEdit(record *outdir.Record, staying map[finding.Object]finding.Object) bool {
	if _, stays := staying[record.Object()]; stays {
		return false
	}
	parent := record.Parent()
	if parent.Name == "" {
		// Nothing applies the entry's own Kustomization but itself.
		return m.Kustomizations == nil || m.Source == nil || record.Object() != objectOf(m.Source.Builds()[0])
	}
	_, parentStays := staying[finding.Object{Kind: policy.KustomizationKind, Namespace: parent.Namespace, Name: parent.Name}]
	return m.Kustomizations == nil || parentStays
}

type unfilledSecret struct{ File, Keys string }

// cause is one message, with all that it is about.
type cause struct {
	finding.Finding
	Subjects []string
}

type kindGroup struct {
	Kind  string
	Names []string
}

func (m Migration) plan(moves []move, idle []*outdir.Record, config map[string]string) ([]byte, error) {
	data := planData{
		Command:            commandLine(m.Command),
		Blocked:            len(m.Releases),
		WithKustomizations: m.Kustomizations != nil,
		HasTenants:         len(m.Projects) > 0,
		ArgoNamespace:      "argocd",
		Config:             config,
	}
	slices.SortStableFunc(moves, func(a, b move) int {
		return outdir.CompareMoves(outdir.Entry{Application: a.Application, Record: a.Record},
			outdir.Entry{Application: b.Application, Record: b.Record})
	})
	var effects, obstacles causes
	staying := m.stayingFor()
	for _, move := range moves {
		powers := outdir.PowersOf(move.Application)
		data.Armed = data.Armed || powers.Automated != nil || len(powers.Finalizers) > 0
		data.ReadFromGit = data.ReadFromGit || len(move.Files) > 0
		data.NeedsHelm = data.NeedsHelm || move.Record.Wrapped
		data.ArgoNamespace = move.Application.Namespace
		data.Edits = append(data.Edits, move.Record)
		if move.Record.Kind == "" {
			data.Moves, data.Blocked = append(data.Moves, move), data.Blocked-1
		} else if _, stays := staying[move.Record.Object()]; !stays {
			data.Kustomizations = append(data.Kustomizations, move)
		}
		effects.add(subjectName(move.Record.Kind, move.Release), move.Findings)
	}
	data.Edits = slices.DeleteFunc(append(data.Edits, idle...), func(r *outdir.Record) bool { return !m.needsEdit(r, staying) })
	for _, release := range m.Releases {
		obstacles.add(subjectName("", release), blocking(release.Findings))
	}
	for _, k := range m.Kustomizations {
		obstacles.add(subjectName(policy.KustomizationKind, k.asRelease()), blocking(k.Findings))
		if cause, stays := staying[k.object()]; stays {
			data.Staying = append(data.Staying, stayer{Object: k.object(), For: cause})
		}
	}
	data.Effects, data.Obstacles = effects.sorted(), obstacles.sorted()
	for _, secret := range m.repositories() {
		if keys := repository.MissingKeys(secret); len(keys) > 0 {
			data.Unfilled = append(data.Unfilled, unfilledSecret{
				outdir.RepositoryFile(secret.Name), strings.Join(keys, ", "),
			})
		}
		data.HasCredentials = data.HasCredentials || repository.HasCredentials(secret)
	}
	if m.plugin != nil {
		data.Image = m.plugin.image
	}
	if m.Root != nil {
		data.Root = m.Root.Name
	}
	if m.Source != nil {
		var unread causes
		unread.add("", m.Source.Findings)
		data.Unread, data.Others = unread.sorted(), groupByKind(m.Source.Others)
	}

	functions := template.FuncMap{"sh": shell.Word, "md": markdown.Text, "code": markdown.Block, "join": strings.Join}
	parsed, err := template.New(planFile).Funcs(functions).Parse(planTemplate)
	if err == nil && m.plugin != nil {
		// This replaces the page, and keeps the definitions.
		parsed, err = parsed.Parse(pluginPlanTemplate)
	}
	if err != nil {
		return nil, err
	}
	var plan bytes.Buffer
	err = parsed.Execute(&plan, data)
	return plan.Bytes(), err
}

// subjectName leaves the kind out for a release.
func subjectName(kind string, outcome *mapping.Release) string {
	return strings.TrimSpace(kind + " " + outcome.Namespace + "/" + outcome.Name)
}

func blocking(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Effect != finding.Blocks })
}

// causes groups findings that say the same, by their code and message.
type causes map[string]*cause

func (c *causes) add(release string, findings []finding.Finding) {
	if *c == nil {
		*c = causes{}
	}
	for _, f := range findings {
		if f.Severity == finding.Info && f.Effect != finding.Holds {
			continue
		}
		key := f.Code + " " + f.Message
		if (*c)[key] == nil {
			(*c)[key] = &cause{Finding: f}
		}
		subject := strings.TrimSpace(f.Object.String() + " " + f.Field)
		if f.Object.Kind == policy.HelmReleaseKind || f.Object.String() == release {
			subject = f.Field
		}
		switch {
		case release != "" && subject != "":
			subject = release + " (" + subject + ")"
		case release != "":
			subject = release
		}
		(*c)[key].Subjects = append((*c)[key].Subjects, subject)
	}
}

// sorted puts errors first, and then what holds.
func (c causes) sorted() []cause {
	var list []cause
	for _, key := range jsontree.Keys(c) {
		c[key].Subjects = slices.Compact(c[key].Subjects)
		list = append(list, *c[key])
	}
	rank := func(c cause) int {
		return slices.Index([]bool{c.Severity == finding.Error, c.Effect == finding.Holds, true}, true)
	}
	slices.SortStableFunc(list, func(a, b cause) int { return cmp.Compare(rank(a), rank(b)) })
	return list
}

func groupByKind(objects []fluxrepo.Object) []kindGroup {
	names := map[string][]string{}
	for _, object := range objects {
		names[object.Kind] = append(names[object.Kind], strings.TrimPrefix(object.Namespace+"/"+object.Name, "/"))
	}
	var groups []kindGroup
	for _, kind := range jsontree.Keys(names) {
		groups = append(groups, kindGroup{Kind: kind, Names: slices.Compact(slices.Sorted(slices.Values(names[kind])))})
	}
	return groups
}

func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shell.Word(redact.URLs(word))
	}
	return strings.Join(quoted, " ")
}

// Attention names the codes that block or hold, each with the number of objects that have it.
func (d planData) Attention() (codes []string) {
	counts := map[string]int{}
	for _, c := range slices.Concat(d.Obstacles, d.Effects) {
		if c.Effect != finding.Informs {
			counts[c.Code] += len(c.Subjects)
		}
	}
	for _, code := range jsontree.Keys(counts) {
		codes = append(codes, fmt.Sprintf("%s (%d)", code, counts[code]))
	}
	return codes
}
