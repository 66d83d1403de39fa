import { useQuery } from "@tanstack/react-query";
import { Ban, RotateCcw, SearchX, X } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useParams } from "react-router";
import { api, ok } from "~/api/client";
import { STATUSES, type Workflow } from "~/api/types";
import { usePager } from "~/api/usePager";
import { count, plural } from "~/lib/format";
import { paths } from "~/lib/paths";
import { WAITS } from "~/pages/tasks/columns";
import { DialogButton } from "~/ui/ActionButton";
import { Button } from "~/ui/Button";
import { Card } from "~/ui/Card";
import { FilterSelect, SearchBox } from "~/ui/Filters";
import { Page } from "~/ui/Page";
import { Empty, Loaded, Notice } from "~/ui/States";
import { describeCounts, StatusBadge } from "~/ui/Status";
import { type Column, PageFooter, Table } from "~/ui/Table";
import { Ago } from "~/ui/Time";
import { Graph } from "./Graph";
import { type Box, layOut, type Tasks } from "./layout";

const PAGE_ROWS = 50;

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

type Member = Workflow["tasks"][string] & { label: string };

const COLUMNS: Column<Member>[] = [
  {
    title: "Label",
    main: true,
    cell: ({ label, task_id }) => (
      <Link to={paths.task(task_id)} className="stretched block truncate font-medium">
        {label}
      </Link>
    ),
  },
  {
    title: "Task",
    from: "md",
    cell: ({ name }) => <div className="w-44 truncate text-soft">{name}</div>,
  },
  {
    title: "After",
    from: "lg",
    cell: ({ depends_on }) => (
      <div className="w-52 truncate text-muted">
        {depends_on.length > 2 ? `${count(depends_on.length)} tasks` : depends_on.join(", ")}
      </div>
    ),
  },
  {
    title: "State",
    cell: ({ status, waiting_for }) => (
      <div className="flex items-center gap-2 @lg:w-52">
        <StatusBadge status={status} />
        <span className="text-xs text-muted @max-lg:hidden">
          {waiting_for && WAITS[waiting_for]}
        </span>
      </div>
    ),
  },
];

function Members({ tasks, box, onClear }: { tasks: Tasks; box?: Box; onClear: () => void }) {
  const [status, setStatus] = useState("");
  const [text, setText] = useState("");
  const pager = usePager([status, text, box?.id]);
  const matches = (box?.labels ?? [...tasks.keys()]).flatMap((label) => {
    const task = tasks.get(label);
    const wanted =
      task &&
      (!status || task.status === status) &&
      `${label} ${task.name}`.toLowerCase().includes(text.toLowerCase());
    return wanted ? { label, ...task } : [];
  });
  const start = Number(pager.cursor ?? 0);
  const end = Math.min(start + PAGE_ROWS, matches.length);
  return (
    <>
      <div className="flex flex-wrap gap-2">
        <SearchBox label="Search labels and names" value={text} onChange={setText} />
        <FilterSelect label="Any state" choices={STATUSES} value={status} onChange={setStatus} />
        {box && (
          <Button title="Remove this filter" onClick={onClear}>
            {box.title}
            <X />
          </Button>
        )}
      </div>
      <Card>
        {start < end ? (
          <Table columns={COLUMNS} rows={matches.slice(start, end)} rowKey={({ label }) => label} />
        ) : (
          <Empty icon={SearchX} title="No tasks match" />
        )}
        <PageFooter pager={pager} next={end < matches.length ? String(end) : null} onward="More">
          {start < end &&
            `${count(start + 1)} to ${count(end)} of ${plural(matches.length, "task")}`}
        </PageFooter>
      </Card>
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
