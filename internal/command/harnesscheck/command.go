// Package harnesscheck is the command that says what an import of Argo CD's
// entities into Harness GitOps will do, and what will fail silently.
package harnesscheck

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/input"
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
	fix      bool
}

// Command returns the command.
func Command() *cobra.Command {
	var c config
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
	cli.Group(command, "Agent", c.defineAgent)
	c.output.Define(command, "table", "json", "terraform")
	return command
}

func (c *config) defineImport(flags *pflag.FlagSet) {
	flags.StringSliceVar(&c.mappings, "map", nil, "project mapping, as `ARGO_PROJECT=ORG/PROJECT`")
	flags.StringSliceVar(&c.opts.Services, "existing-service", nil, "service that Harness has, as ID or ORG/PROJECT/ID")
	flags.StringSliceVar(&c.opts.Environments, "existing-env", nil,
		"environment that Harness has, as ID or ORG/PROJECT/ID")
	flags.BoolVar(&c.fix, "fix", false, "print the manifests with their labels repaired, in place of the plan")
}

func (c *config) defineAgent(flags *pflag.FlagSet) {
	agent := &c.opts.Agent
	flags.StringVar(&c.scope, "agent-scope", "account", "account, ORG or ORG/PROJECT")
	flags.BoolVar(&c.existing, "existing-argocd", true,
		"the agent is added to an existing Argo CD; false for Harness's own")
	flags.StringVar(&agent.Namespace, "argo-namespace", "", "Argo CD's namespace (default: that of the AppProjects)")
	flags.StringVar(&agent.Version, "agent-version", "", "version of the agent, to check against --argo-version")
	flags.StringVar(&agent.ArgoVersion, "argo-version", "", "version of Argo CD")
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
	agent := &c.opts.Agent
	settingFlags := []string{"high-availability", "redis-svc", "redis-haproxy-svc", "repo-server-svc"}
	if slices.ContainsFunc(settingFlags, c.flags.Changed) {
		agent.Settings = &c.settings
	}
	agent.OwnArgoCD = !c.existing
	// The word account is reserved, so it is no organization's identifier.
	if c.scope != "account" {
		agent.Org, agent.Project, _ = strings.Cut(c.scope, "/")
	}
	for _, text := range c.mappings {
		mapping, err := harness.ParseMapping(text)
		if err != nil {
			return fmt.Errorf("--map: %w", err)
		}
		c.opts.Mappings = append(c.opts.Mappings, mapping)
	}
	return nil
}

var hints = []cli.Hint{
	{Code: finding.InvalidLabel, If: "automatic fix", Text: "See --fix."},
	{Code: finding.Invisible, If: "mapp", Text: "See --map."},
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	if err := c.complete(args); err != nil {
		return nil, err
	}
	files, err := input.ReadFiles(args, streams.In)
	if err == nil && c.fix {
		files, err = repair(files)
	}
	if err != nil {
		return nil, err
	}
	result, err := c.check(ctx, files)
	if err != nil {
		return nil, err
	}
	cli.WriteFindings(streams.Err, result.Findings, c.output.Verbose)
	switch {
	case c.fix:
		_, err = io.WriteString(streams.Out, files[0].Text)
	case c.output.Format == "json":
		err = cli.WriteJSON(streams.Out, result)
	case c.output.Format == "terraform":
		_, err = io.WriteString(streams.Out, result.Plan.Terraform())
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
	result.Findings = finding.Sorted(append(cli.WithHints(result.Findings, hints), broken...))
	return result, nil
}

// repair fixes the files as one stream, so that values stay distinct across them.
func repair(files []input.File) ([]input.File, error) {
	var texts []string
	for _, file := range files {
		if _, err := harness.Fix([]byte(file.Text)); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		texts = append(texts, strings.TrimSuffix(file.Text, "\n")+"\n")
	}
	fixed, err := harness.Fix([]byte(strings.Join(texts, "---\n")))
	return []input.File{{Name: "the repaired manifests", Text: string(fixed), Named: true}}, err
}
