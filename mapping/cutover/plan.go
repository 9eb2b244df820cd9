package cutover

import (
	"bytes"
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

//go:embed plan.md.tmpl
var planTemplate string

// planData is what the template shows.
type planData struct {
	// Releases are those with an Application, in the order to sync them.
	Releases       []plannedRelease
	Blocked        []plannedRelease
	Root           string
	ArgoNamespace  string
	Config         map[string]string
	Kustomizations []fluxrepo.Object
	// Resumable are the Kustomizations that were not suspended before.
	Resumable []fluxrepo.Object
	Unread    []note
	Others    []kindGroup
	// Adopts is set if no Application can delete anything yet.
	Adopts bool
	// NeedsCredentials is set if a repository Secret has keys to fill.
	NeedsCredentials bool
	// HasCredentials is set if one was filled.
	HasCredentials bool
}

type plannedRelease struct {
	*mapping.Release
	File      string
	Suspended bool
	Wave      int
	Rendered  bool
	Notes     []note
}

// note is one message, with the places that it is about.
type note struct {
	Finding
	Places []string
}

type kindGroup struct {
	Kind  string
	Names []string
}

func (m Migration) plan() ([]byte, error) {
	data := planData{Adopts: true, HasCredentials: len(m.filesWithCredentials()) > 0, ArgoNamespace: "argocd", Config: mapping.ArgoCDConfig(m.Releases)}
	read := map[string]fluxrepo.Object{}
	if m.Source != nil {
		data.Kustomizations, data.Others = m.Source.Kustomizations, groupByKind(m.Source.Others)
		data.Resumable = slices.DeleteFunc(slices.Clone(data.Kustomizations), func(k fluxrepo.Object) bool { return k.Suspended })
		data.Unread = notesOf(m.Source.Findings)
		for _, object := range m.Source.Input().HelmReleases {
			read[object.GetNamespace()+"/"+object.GetName()] = fluxrepo.Object{
				File: m.Source.Origin(object).File, Suspended: jsontree.Get[bool](object.Object, "spec", "suspend"),
			}
		}
	}
	if m.Root != nil {
		data.Root = m.Root.Name
	}
	for _, release := range m.Releases {
		object := read[release.Namespace+"/"+release.Name]
		planned := plannedRelease{
			Release: release, File: object.File, Suspended: object.Suspended, Notes: notesOf(release.Findings),
			Rendered: isRendered(release),
		}
		application := release.Application
		if application == nil {
			data.Blocked = append(data.Blocked, planned)
			continue
		}
		planned.Wave, _ = strconv.Atoi(application.Annotations["argocd.argoproj.io/sync-wave"]) // none is wave 0
		data.Releases, data.ArgoNamespace = append(data.Releases, planned), application.Namespace
		data.Adopts = data.Adopts && len(application.Finalizers) == 0 && application.Spec.SyncPolicy.Automated == nil
		data.NeedsCredentials = data.NeedsCredentials || finding.Has(release.Findings, finding.RepositoryCredentials)
	}
	slices.SortStableFunc(data.Releases, func(a, b plannedRelease) int {
		return cmp.Or(cmp.Compare(a.Wave, b.Wave), cmp.Compare(a.Application.Name, b.Application.Name))
	})
	parsed, err := template.New(planFile).Funcs(template.FuncMap{"sh": shellWord, "md": markdownText}).Parse(planTemplate)
	if err != nil {
		return nil, err
	}
	var plan bytes.Buffer
	err = parsed.Execute(&plan, data)
	return plan.Bytes(), err
}

func isRendered(release *mapping.Release) bool {
	return !finding.Has(release.Findings, finding.NotRendered) && !finding.Has(release.Findings, finding.RenderFailed)
}

func notesOf(findings []Finding) []note {
	var notes []note
	for _, f := range findings {
		if f.Severity == finding.Info {
			continue
		}
		i := slices.IndexFunc(notes, func(n note) bool { return n.Code == f.Code && n.Message == f.Message })
		if i < 0 {
			i, notes = len(notes), append(notes, note{Finding: f})
		}
		place := f.Field
		if f.Object.Kind != "HelmRelease" {
			place = strings.TrimSpace(f.Object.String() + " " + f.Field)
		}
		if place != "" && !slices.Contains(notes[i].Places, place) {
			notes[i].Places = append(notes[i].Places, place)
		}
	}
	return notes
}

func groupByKind(objects []fluxrepo.Object) []kindGroup {
	names := map[string][]string{}
	for _, object := range objects {
		names[object.Kind] = append(names[object.Kind], strings.TrimPrefix(object.Namespace+"/"+object.Name, "/"))
	}
	var groups []kindGroup
	for kind, list := range names {
		groups = append(groups, kindGroup{Kind: kind, Names: slices.Compact(slices.Sorted(slices.Values(list)))})
	}
	slices.SortFunc(groups, func(a, b kindGroup) int { return cmp.Compare(a.Kind, b.Kind) })
	return groups
}

var (
	plainWord       = regexp.MustCompile(`^[A-Za-z0-9][\w./=,-]*$`)
	markdownSpecial = regexp.MustCompile("[\\\\`*\\[\\]<>|$]")
	lineBreaks      = strings.NewReplacer("\n", " ", "\r", " ")
)

// shellWord keeps a name from the input one word of a command, on one line.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(lineBreaks.Replace(text), "'", `'\''`) + "'"
}

func markdownText(text string) string {
	return markdownSpecial.ReplaceAllString(lineBreaks.Replace(text), `\$0`)
}
