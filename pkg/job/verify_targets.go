package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// inspectNodes returns, by node ID, how to read the target tables as they are defined now.
func inspectNodes(ctx context.Context, cfg *config.Config, plan *router.Plan) ([]*schema.Table, error) {
	byTarget := make([][]*router.Node, len(cfg.Targets))
	for _, node := range plan.Nodes {
		byTarget[node.Target] = append(byTarget[node.Target], node)
	}
	defs := make([]*schema.Table, len(plan.Nodes))
	problems := make([]error, len(byTarget))
	var targets sync.WaitGroup
	for i, nodes := range byTarget {
		targets.Go(func() { problems[i] = inspectTarget(ctx, cfg.Targets[i], nodes, defs) })
	}
	targets.Wait()
	return defs, errors.Join(problems...)
}

func inspectTarget(ctx context.Context, target config.Server, nodes []*router.Node, defs []*schema.Table) error {
	db := target.Endpoint.Open()
	defer func() { _ = db.Close() }()
	names := make([]schema.Name, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	tables, err := schema.Load(ctx, db, names...)
	if err != nil {
		return target.Endpoint.Explain(err)
	}
	// A server that folds names spells them in lower case.
	actual := map[string]*schema.Table{}
	for _, t := range tables {
		actual[t.Name.Table] = t
	}
	var problems []error
	for _, node := range nodes {
		recopy := "run `binsync recopy " + node.Placement.Table.ID + "`"
		t := cmp.Or(actual[node.Name.Table], actual[strings.ToLower(node.Name.Table)])
		if t == nil {
			problems = append(problems, fault.Differs(fmt.Sprintf("table %s is gone from target %s", node.Name, target.Name), recopy))
		} else if defs[node.ID], err = schema.Adapt(node.Placement.Def, t); err != nil {
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}
