package reposerver

import (
	"context"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/chart/job"
)

// Plugin renders the Applications of a config management plugin. A result that is not complete says why in its first finding.
type Plugin func(context.Context, *argov1.Application, Environment) (result *job.Result, isComplete bool, err error)

func (s *sourceReader) readPlugin() error {
	if s.Plugins[s.Spec.Plugin.Name] == nil || len(s.siblings) > 1 {
		return unsupported("a plugin renders it")
	}
	s.Tool = argov1.ApplicationSourceTypePlugin
	return nil
}

func (s *sourceReader) runPlugin(ctx context.Context) error {
	result, isComplete, err := s.Plugins[s.Spec.Plugin.Name](ctx, s.application, s.Environment)
	switch {
	case err != nil:
		return err
	case !isComplete && len(result.Findings) > 0:
		return unsupported("%s", strings.TrimSuffix(result.Findings[0].Message, "."))
	case !isComplete:
		return unsupported("its plugin needs the cluster")
	}
	s.Result, s.Objects = result, result.Objects
	if s.Checkouts.Has(s.Spec.RepoURL) {
		s.Checkout, _ = s.Checkouts.Open(ctx, s.locate(s.Spec)) // It only tells where the objects' files are.
	}
	return nil
}
