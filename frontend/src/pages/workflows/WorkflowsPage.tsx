import { useQuery } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { Link } from "react-router";
import { api, ok } from "~/api/client";
import type { WorkflowSummary } from "~/api/types";
import { usePager } from "~/api/usePager";
import { count, sum } from "~/lib/format";
import { paths } from "~/lib/paths";
import { ListCard } from "~/ui/ListCard";
import { Page } from "~/ui/Page";
import { Empty } from "~/ui/States";
import { describeCounts, StatusBadge, StatusBar } from "~/ui/Status";
import { type Column, ShortId, TwoLines } from "~/ui/Table";
import { Ago } from "~/ui/Time";

const COLUMNS: Column<WorkflowSummary>[] = [
  {
    title: "Workflow",
    main: true,
    cell: ({ workflow_id, name, counts }) => (
      <TwoLines detail={describeCounts(counts)}>
        <Link to={paths.workflow(workflow_id)} className="stretched font-medium">
          {name}
        </Link>
        <ShortId id={workflow_id} />
      </TwoLines>
    ),
  },
  { title: "State", cell: ({ status }) => <StatusBadge status={status} /> },
  {
    title: "Progress",
    from: "md",
    cell: ({ counts }) => (
      <div className="w-48">
        <StatusBar counts={counts} />
      </div>
    ),
  },
  {
    title: "Tasks",
    number: true,
    from: "lg",
    cell: ({ counts }) => count(sum(Object.values(counts))),
  },
  {
    title: "Submitted",
    number: true,
    from: "sm",
    cell: ({ created_at }) => (
      <span className="text-muted">
        <Ago time={created_at} />
      </span>
    ),
  },
];

export function WorkflowsPage() {
  const pager = usePager();
  const query = useQuery({
    queryKey: ["workflows", pager.cursor],
    queryFn: () => ok(api.GET("/workflows", { params: { query: { cursor: pager.cursor } } })),
  });
  return (
    <Page title="Workflows" about="Graphs of tasks that were submitted together, newest first.">
      <ListCard
        query={query}
        pager={pager}
        columns={COLUMNS}
        rowKey={({ workflow_id }) => workflow_id}
      >
        <Empty icon={Workflow} title="No workflows yet" command="flow = app.workflow()">
          Chain tasks, fan them out and gather their results, then watch the graph here.
        </Empty>
      </ListCard>
    </Page>
  );
}
