import { useQuery } from "@tanstack/react-query";
import { Ban, RotateCcw } from "lucide-react";
import { useMemo, useState } from "react";
import { useParams } from "react-router";
import { api, ok } from "~/api/client";
import type { Workflow } from "~/api/types";
import { plural } from "~/lib/format";
import { DialogButton } from "~/ui/ActionButton";
import { Card } from "~/ui/Card";
import { Page } from "~/ui/Page";
import { Loaded, Notice } from "~/ui/States";
import { describeCounts, StatusBadge } from "~/ui/Status";
import { Ago } from "~/ui/Time";
import { Graph } from "./Graph";
import { layOut, type Tasks } from "./layout";
import { Members } from "./Members";

export function WorkflowPage() {
  const { id = "" } = useParams();
  const query = useQuery({
    queryKey: ["workflow", id],
    queryFn: async () => {
      const workflow = await ok(
        api.GET("/workflows/{workflow_id}", { params: { path: { workflow_id: id } } }),
      );
      const tasks: Tasks = new Map(Object.entries(workflow.tasks));
      return { ...workflow, tasks };
    },
  });
  const workflow = query.data;
  return (
    <Page
      title={workflow?.name ?? "Workflow"}
      parent={{ label: "Workflows", to: "/ui/workflows" }}
      badge={workflow && <StatusBadge status={workflow.status} />}
      about={
        <>
          <span className="font-mono text-xs">{id}</span>
          {workflow && (
            <>
              {" "}
              · submitted <Ago time={workflow.created_at} />
            </>
          )}
        </>
      }
      actions={workflow && <Actions id={id} counts={workflow.counts} />}
    >
      <Loaded query={query}>{({ tasks, counts }) => <Body {...{ tasks, counts }} />}</Loaded>
    </Page>
  );
}

function Body({ tasks, counts }: { tasks: Tasks; counts: Workflow["counts"] }) {
  const columns = useMemo(() => layOut(tasks), [tasks]);
  const [chosen, setChosen] = useState<string>();
  const box = chosen === undefined ? undefined : columns.flat().find(({ id }) => id === chosen);
  return (
    <>
      {!!counts.failed && !!counts.pending && (
        <Notice tone="failed">
          {plural(counts.failed, "task")} failed. What depends on a failed task waits, and goes on
          once it is retried.
        </Notice>
      )}
      <Card
        title={`${plural(tasks.size, "task")} in ${plural(columns.length, "stage")}`}
        aside={describeCounts(counts)}
      >
        <Graph {...{ columns, tasks, chosen }} onChoose={setChosen} />
      </Card>
      <Members tasks={tasks} box={box} onClear={() => setChosen(undefined)} />
    </>
  );
}

function Actions({ id, counts }: { id: string; counts: Workflow["counts"] }) {
  const path = { params: { path: { workflow_id: id } } };
  const failed = counts.failed ?? 0;
  const unfinished = failed + (counts.pending ?? 0) + (counts.running ?? 0);
  const retry = {
    title: `Retry ${plural(failed, "failed task")}?`,
    verb: `Retry ${plural(failed, "task")}`,
    run: () =>
      ok(api.POST("/workflows/{workflow_id}/retry", path)).then(
        ({ retried }) => `Retried ${plural(retried, "task")}.`,
      ),
    children: <p className="text-soft">Completed tasks do not run again.</p>,
  };
  const cancel = {
    title: "Cancel this workflow?",
    verb: `Cancel ${plural(unfinished, "task")}`,
    danger: true,
    run: () =>
      ok(api.POST("/workflows/{workflow_id}/cancel", path)).then(
        ({ cancelled }) => `Cancelled ${plural(cancelled, "task")}.`,
      ),
    children: (
      <p className="text-soft">
        Every task that has not completed is cancelled, dead letters included.
      </p>
    ),
  };
  return (
    <>
      {failed > 0 && (
        <DialogButton look="primary" icon={RotateCcw} dialog={retry}>
          Retry failed tasks
        </DialogButton>
      )}
      {unfinished > 0 && (
        <DialogButton icon={Ban} dialog={cancel}>
          Cancel
        </DialogButton>
      )}
    </>
  );
}
