package harnesscheck

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/mapping/harness"
)

func writeTable(w io.Writer, plan harness.Plan) error {
	rows := [][]string{{"KIND", "NAME", "ARGO CD PROJECT", "HARNESS PROJECT", "IN HARNESS"}}
	for _, e := range plan.Entities {
		place := cmp.Or(e.Scope, strings.Trim(e.Org+"/"+e.Project, "/"))
		if place == "" {
			e.HarnessName = "(not imported)"
		}
		rows = append(rows, []string{e.Kind, e.Name, e.ArgoProject, place, e.HarnessName})
	}
	addLinks := func(kind string, links []harness.Link) {
		for _, link := range links {
			outcome := "created"
			if link.Exists {
				outcome = "linked"
			}
			rows = append(rows, []string{kind, link.ID, "", link.Org + "/" + link.Project, outcome})
		}
	}
	addLinks("Service", plan.Services)
	addLinks("Environment", plan.Environments)
	if err := cli.WriteTable(w, rows); err != nil {
		return err
	}
	if len(plan.Mappings) == 0 {
		fmt.Fprintln(w, "\nNothing is imported until you map a project: --map ARGO_PROJECT=ORG/PROJECT.")
	}
	if a := plan.Agent; a != nil {
		redis := "redisSvc=" + cmp.Or(a.RedisSvc, "?")
		if a.HighAvailability {
			redis = "redisHaProxySvc=" + a.RedisHaProxySvc
		}
		settings := fmt.Sprintf("highAvailability=%t %s repoServerSvc=%s",
			a.HighAvailability, redis, cmp.Or(a.RepoServerSvc, "?"))
		fmt.Fprintln(w, "\nAgent settings:", cli.Printable(settings))
	}
	if len(plan.Copies) > 0 {
		fmt.Fprint(w, "\nRepository Secrets to add:\n", plan.CopyManifests())
	}
	return nil
}
