// Package harnesscheck is the command that says what an import of Argo CD's
// entities into Harness GitOps will do, and what will fail silently.
package harnesscheck

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/harness"
)

type config struct {
	flags    *pflag.FlagSet
	output   cli.Output
	opts     harness.Options
	settings harness.AgentSettings
	mappings []string
	scope    string
	existing bool
	sources  map[string]string
	fix      bool
	fixOpts  harness.FixOptions
}

// Command returns the command.
func Command() *cobra.Command {
	c := config{fixOpts: harness.FixOptions{Templates: true}}
	command := &cobra.Command{
		Use:   "harness-check PATH...",
		Short: "Say what an import into Harness GitOps will do",
		Long: `Say what an import into Harness GitOps will do, and what will fail silently.
The input is an export of Argo CD's namespace, or the output of convert.`,
		Example: `  $0 argocd.yaml --map retail=commerce/web
  $0 argocd.yaml --map retail=commerce/web --fix > repaired.yaml`,
		RunE: cli.RunE(c.run),
	}
	c.flags = command.Flags()
	cli.Group(command, "Import", c.defineImport)
	cli.Group(command, "Labels", c.defineLabels)
	cli.Group(command, "Agent", c.defineAgent)
	c.output.Define(command, "table", "json", "terraform", "copies")
	return command
}

func (c *config) defineImport(flags *pflag.FlagSet) {
	flags.StringSliceVar(&c.mappings, "map", nil, "project mapping, as `ARGO_PROJECT=ORG/PROJECT`")
	flags.StringSliceVar(&c.opts.Services, "existing-service", nil, "service that Harness has, as ID or ORG/PROJECT/ID")
	flags.StringSliceVar(&c.opts.Environments, "existing-env", nil,
		"environment that Harness has, as ID or ORG/PROJECT/ID")
}

func (c *config) defineLabels(flags *pflag.FlagSet) {
	flags.Var(cli.Pairs(&c.sources), "source", "local copy of a repository that a Git generator reads, as `URL=DIR`")
	flags.BoolVar(&c.fix, "fix", false, "print the manifests with their labels repaired, in place of the plan")
	flags.BoolVar(&c.fixOpts.AddService, "add-labels", false, "with --fix, add a missing service label, named after the Application")
	flags.StringVar(&c.fixOpts.AddEnvironment, "harness-env", "", "with --add-labels, the `NAME` for a missing environment label")
}

func (c *config) defineAgent(flags *pflag.FlagSet) {
	agent := &c.opts.Agent
	flags.StringVar(&c.scope, "agent-scope", "account", "account, ORG or ORG/PROJECT; an installed agent's ConfigMap says it too")
	flags.BoolVar(&c.existing, "existing-argocd", true,
		"the agent is added to an existing Argo CD; false for Harness's own")
	flags.StringVar(&agent.Namespace, "argo-namespace", "", "Argo CD's namespace (default: that of the AppProjects)")
	flags.StringVar(&agent.Version, "agent-version", "", "version of the agent (default: that of its image)")
	flags.StringVar(&agent.ArgoVersion, "argo-version", "", "version of Argo CD (default: that of its image)")
	flags.BoolVar(&c.settings.HighAvailability, "high-availability", false, "the agent's setting highAvailability")
	flags.StringVar(&c.settings.RedisSvc, "redis-svc", "", "the agent's setting redisSvc")
	flags.StringVar(&c.settings.RedisHaProxySvc, "redis-haproxy-svc", "", "the agent's setting redisHaProxySvc")
	flags.StringVar(&c.settings.RepoServerSvc, "repo-server-svc", "", "the agent's setting repoServerSvc")
}

// complete derives the options that follow from the flags.
func (c *config) complete(args []string) error {
	if len(args) == 0 {
		return cli.ErrNoInput
	}
	if c.fix && c.flags.Changed("output") {
		return errors.New("--fix prints manifests; leave out --output")
	}
	if c.fixOpts.AddService && !c.fix {
		return errors.New("--add-labels needs --fix")
	}
	if c.fixOpts.AddEnvironment != "" && !c.fixOpts.AddService {
		return errors.New("--harness-env needs --fix and --add-labels")
	}
	agent := &c.opts.Agent
	settingFlags := []string{"high-availability", "redis-svc", "redis-haproxy-svc", "repo-server-svc"}
	if slices.ContainsFunc(settingFlags, c.flags.Changed) {
		agent.Settings = &c.settings
	}
	agent.OwnArgoCD = !c.existing
	// The word account is reserved, so it is no organization's identifier.
	if c.scope == "account" {
		// As the flag's default it gives way to what an installed agent says.
		agent.Account = c.flags.Changed("agent-scope")
	} else {
		agent.Org, agent.Project, _ = strings.Cut(c.scope, "/")
	}
	for _, text := range c.mappings {
		mapping, err := harness.ParseMapping(text)
		if err != nil {
			return fmt.Errorf("--map: %w", err)
		}
		c.opts.Mappings = append(c.opts.Mappings, mapping)
	}
	return c.openSources()
}

func (c *config) openSources() error {
	c.opts.Sources = map[string]fs.FS{}
	for url, folder := range c.sources {
		root, err := os.OpenRoot(folder)
		if err != nil {
			return fmt.Errorf("--source: %w", err)
		}
		c.opts.Sources[url] = root.FS()
	}
	c.fixOpts.Sources = c.opts.Sources
	return nil
}

var hints = cli.Hints{
	BySetting: map[finding.Setting]string{
		finding.SetArgoNamespace: "See --argo-namespace.",
		finding.SetFix:           "See --fix.",
		finding.SetSources:       "See --source.",
		finding.SetAddLabels:     "See --add-labels.",
		finding.SetMappings:      "See --map.",
		finding.SetCopies:        "See -o copies.",
	},
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	if err := c.complete(args); err != nil {
		return nil, err
	}
	files, err := input.ReadFiles(args, streams.In, input.Filter{Keep: input.MayBeObjects})
	var leftOut []finding.Finding
	if err == nil && c.fix {
		files, leftOut, err = manifestsAmong(ctx, files)
	}
	if err == nil && c.fix {
		files, err = repair(files, c.fixOpts)
	}
	if err != nil {
		return nil, err
	}
	result, err := c.check(ctx, files)
	if err != nil {
		return nil, err
	}
	result.Findings = finding.Sorted(append(result.Findings, leftOut...))
	cli.WriteFindings(streams.Err, result.Findings, c.output.Verbose)
	switch {
	case c.fix:
		_, err = io.WriteString(streams.Out, files[0].Text)
	case c.output.Format == "json":
		err = cli.WriteJSON(streams.Out, result)
	case c.output.Format == "terraform":
		_, err = io.WriteString(streams.Out, result.Plan.Terraform())
	case c.output.Format == "copies":
		_, err = io.WriteString(streams.Out, result.Plan.CopyManifests())
	default:
		err = writeTable(streams.Out, result.Plan)
	}
	return result.Findings, err
}

func (c *config) check(ctx context.Context, files []input.File) (*harness.Result, error) {
	found, broken, err := input.Parse(ctx, files, input.AsKubectl())
	if err != nil {
		return nil, err
	}
	objects := input.Unstructured(found)
	if len(objects)+len(broken) == 0 {
		return nil, errors.New("the input holds no Kubernetes object")
	}
	result, err := harness.Check(objects, c.opts)
	if err != nil {
		return nil, err
	}
	input.Locate(result.Findings, found)
	result.Findings = finding.Sorted(append(hints.Add(result.Findings), broken...))
	return result, nil
}
