// Command harness-check says what an import of Argo CD's entities into Harness GitOps will do, and what will fail silently.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/harness"
)

const usage = `Say what an import into Harness GitOps will do, and what will fail silently.

Usage:
  harness-check PATH... [flags]    an export of Argo CD's namespace, or the output of convert`

func main() { cli.Main("harness-check", run) }

func run(_ context.Context, args []string, streams cli.Streams) ([]harness.Finding, error) {
	flags := cli.NewFlags(usage, streams, "table", "json", "terraform")
	fix := flags.Bool("fix", false, "print the manifests with their labels repaired, in place of the plan")
	opts, err := parseOptions(flags, args)
	if err != nil {
		return nil, err
	}
	files, err := streams.ReadFiles(flags.Args())
	if err != nil {
		return nil, err
	}
	if *fix {
		if flags.Changed("output") {
			return nil, errors.New("--fix prints manifests; leave out --output")
		}
		if files, err = repair(files); err != nil {
			return nil, err
		}
	}
	objects, broken := cli.Objects(files)
	if len(objects)+len(broken) == 0 {
		return nil, errors.New("the input holds no Kubernetes object")
	}
	result, err := harness.Check(objects, opts)
	if err != nil {
		return nil, err
	}
	result.Findings = finding.Sorted(append(result.Findings, broken...))
	cli.WriteFindings(streams.Err, result.Findings, flags.Verbose)
	switch {
	case *fix:
		_, err = io.WriteString(streams.Out, files[0].Text)
	case flags.Output == "json":
		err = cli.WriteJSON(streams.Out, result)
	case flags.Output == "terraform":
		_, err = io.WriteString(streams.Out, result.Plan.Terraform())
	default:
		err = writeTable(streams.Out, result.Plan)
	}
	return result.Findings, err
}

// repair fixes the files as one stream, so that values stay distinct across them.
func repair(files []cli.File) ([]cli.File, error) {
	var texts []string
	for _, file := range files {
		if _, err := harness.Fix([]byte(file.Text)); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		texts = append(texts, strings.TrimSuffix(file.Text, "\n")+"\n")
	}
	fixed, err := harness.Fix([]byte(strings.Join(texts, "---\n")))
	return []cli.File{{Name: "the repaired manifests", Text: string(fixed)}}, err
}

func parseOptions(flags *cli.Flags, args []string) (opts harness.Options, err error) {
	var settings harness.AgentSettings
	mappings := flags.StringSlice("map", nil, "project mapping, as `ARGO_PROJECT=ORG/PROJECT`")
	flags.StringSliceVar(&opts.Services, "existing-service", nil, "service that Harness has, as ID or ORG/PROJECT/ID")
	flags.StringSliceVar(&opts.Environments, "existing-env", nil, "environment that Harness has, as ID or ORG/PROJECT/ID")
	scope := flags.String("agent-scope", "account", "account, ORG or ORG/PROJECT")
	existing := flags.Bool("existing-argocd", true, "the agent is added to an existing Argo CD; false for Harness's own")
	flags.StringVar(&opts.Agent.Namespace, "argo-namespace", "", "Argo CD's namespace (default: that of the AppProjects)")
	flags.StringVar(&opts.Agent.Version, "agent-version", "", "version of the agent, to check against --argo-version")
	flags.StringVar(&opts.Agent.ArgoVersion, "argo-version", "", "version of Argo CD")
	flags.BoolVar(&settings.HighAvailability, "high-availability", false, "the agent's setting highAvailability")
	flags.StringVar(&settings.RedisSvc, "redis-svc", "", "the agent's setting redisSvc")
	flags.StringVar(&settings.RedisHaProxySvc, "redis-haproxy-svc", "", "the agent's setting redisHaProxySvc")
	flags.StringVar(&settings.RepoServerSvc, "repo-server-svc", "", "the agent's setting repoServerSvc")
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if flags.NArg() == 0 {
		return opts, errors.New("give a file, a folder or - for standard input; see --help")
	}
	if slices.ContainsFunc([]string{"high-availability", "redis-svc", "redis-haproxy-svc", "repo-server-svc"}, flags.Changed) {
		opts.Agent.Settings = &settings
	}
	if opts.Agent.OwnArgoCD = !*existing; *scope != "account" { // a reserved word, so no organization's identifier
		opts.Agent.Org, opts.Agent.Project, _ = strings.Cut(*scope, "/")
	}
	opts.Mappings = make([]harness.Mapping, len(*mappings))
	for i, text := range *mappings {
		if opts.Mappings[i], err = harness.ParseMapping(text); err != nil {
			return opts, fmt.Errorf("--map: %w", err)
		}
	}
	return opts, nil
}
