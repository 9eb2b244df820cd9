package reposerver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// filePlace is where a values file is, or a pattern for several.
type filePlace struct {
	// lender is the source whose ref leads to the file. It is nil for a file of the chart's own source.
	lender *Source
	name   string
}

func (p filePlace) isPattern() bool { return strings.ContainsAny(p.name, "*?[") }

func (p filePlace) String() string {
	if p.lender == nil {
		return p.name
	}
	return "$" + p.lender.Spec.Ref + "/" + p.name
}

// read leaves a file of the chart's own source to be fetched with the chart.
func (p filePlace) read() (charts.File, error) {
	if p.lender == nil {
		return charts.File{Name: p.name}, nil
	}
	content, err := fs.ReadFile(p.lender.Checkout.Files, p.name)
	if pathErr, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = pathErr.Err
	}
	if err = cmp.Or(p.lender.Checkout.MissedSubmodule(), err); err != nil {
		return charts.File{}, fmt.Errorf("%s: %w", p, err)
	}
	return charts.File{Name: p.String(), Given: true, Content: content}, nil
}

func (s *sourceReader) valuesFiles(ctx context.Context, helm *argov1.ApplicationSourceHelm) (files []charts.File, err error) {
	places := make([]filePlace, len(helm.ValueFiles))
	for i, name := range helm.ValueFiles {
		if places[i], err = s.resolve(ctx, name); err != nil {
			return nil, err
		}
	}
	if s.Version.AtLeast(3, 4) {
		if places, err = s.expand(ctx, places, helm.IgnoreMissingValueFiles); err != nil {
			return nil, err
		}
	}
	for _, place := range places {
		switch file, err := place.read(); {
		case err == nil:
			files = append(files, file)
		case !errors.Is(err, fs.ErrNotExist) || !helm.IgnoreMissingValueFiles:
			return nil, err
		}
	}
	return files, nil
}

// expand replaces each pattern by its matches. A file counts once: where it is named, or else where it first matches.
func (s *sourceReader) expand(ctx context.Context, places []filePlace, mayMatchNothing bool) ([]filePlace, error) {
	var expanded []filePlace
	for _, place := range places {
		if !place.isPattern() {
			if !slices.Contains(expanded, place) {
				expanded = append(expanded, place)
			}
			continue
		}
		files, err := s.filesAround(ctx, place)
		if err != nil {
			return nil, err
		}
		names, err := doublestar.Glob(files, place.name)
		if err != nil || len(names) == 0 && !mayMatchNothing {
			return nil, fmt.Errorf("no values file matches %s", place)
		}
		for _, name := range names {
			if match := (filePlace{place.lender, name}); !slices.Contains(places, match) && !slices.Contains(expanded, match) {
				expanded = append(expanded, match)
			}
		}
	}
	return expanded, nil
}

// filesAround returns the files among which a place is.
func (s *sourceReader) filesAround(ctx context.Context, place filePlace) (fs.FS, error) {
	switch {
	case place.lender != nil:
		return place.lender.Checkout.Files, nil
	case s.Checkout.Files != nil:
		return s.Checkout.Files, nil
	}
	request := *s.Chart
	request.Source.MetadataOnly = true
	fetched, err := s.Charts.Fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	for _, file := range fetched.Chart.Raw {
		files[path.Join(s.chartFolder(), file.Name)] = &fstest.MapFile{}
	}
	return files, nil
}

// chartFolder is where the chart is among the files of its source.
func (s *sourceReader) chartFolder() string {
	if s.Spec.Chart != "" {
		return "."
	}
	return folderOf(s.Spec)
}

// resolve finds the place of a values file, or of a parameter's file.
func (s *sourceReader) resolve(ctx context.Context, name string) (place filePlace, err error) {
	defer func() { s.valuesPlaces = append(s.valuesPlaces, place) }()
	if ref, rest, _ := strings.Cut(name, "/"); strings.HasPrefix(ref, "$") && s.application.Spec.HasMultipleSources() {
		lender, err := s.openLender(ctx, ref)
		return filePlace{lender, path.Clean(strings.TrimLeft(s.environment().Envsubst(rest), "/"))}, err
	}

	name = s.environment().Envsubst(name)
	if scheme, _, isURL := strings.Cut(name, "://"); isURL {
		return filePlace{}, unsupported("a values file comes through %s://", scheme)
	}
	place = filePlace{name: path.Join(s.chartFolder(), name)}
	if path.IsAbs(name) {
		place.name = path.Clean(strings.TrimLeft(name, "/"))
	}
	if !fs.ValidPath(place.name) || place.name == "." {
		return filePlace{}, fmt.Errorf("the values file %s is outside the repository", name)
	}
	return place, nil
}

// openLender opens the source that has a ref, such as $values.
func (s *sourceReader) openLender(ctx context.Context, ref string) (*Source, error) {
	hasOtherRef := func(other *Source) bool { return other.Spec.Ref == "" || "$"+other.Spec.Ref != ref }
	lenders := slices.DeleteFunc(slices.Clone(s.siblings), hasOtherRef)
	if len(lenders) != 1 || lenders[0].Spec.Chart != "" {
		return nil, fmt.Errorf("%s needs exactly one source with that ref, and without a chart", ref)
	}
	lender := lenders[0]
	if lender.Checkout.Files == nil {
		var err error
		if lender.Checkout, err = s.Checkouts.Open(ctx, s.locate(lender.Spec)); err != nil {
			return nil, fmt.Errorf("%s: %w", ref, err)
		}
	}

	// The repo server has one working directory for each repository.
	for _, other := range append(s.lenders, s.Source) {
		isSameRepository := other.Checkout.Files != nil && repository.Normalize(other.Spec.RepoURL) == repository.Normalize(lender.Spec.RepoURL)
		if isSameRepository && other.Spec.TargetRevision != lender.Spec.TargetRevision && !other.Checkout.IsAt(lender.Checkout) {
			return nil, fmt.Errorf("%s is revision %q of a repository that the chart also reads at %q, which Argo CD refuses "+
				"unless both are the same commit; give both one targetRevision", ref, lender.Spec.TargetRevision, other.Spec.TargetRevision)
		}
	}
	s.lenders = append(s.lenders, lender)
	return lender, nil
}
