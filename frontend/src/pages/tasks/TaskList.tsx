import { useQuery } from "@tanstack/react-query";
import { Inbox, SearchX } from "lucide-react";
import { useState } from "react";
import { api, ok } from "~/api/client";
import { useRole } from "~/api/session";
import type { Priority, Status, TaskPage, TaskSummary } from "~/api/types";
import { usePager } from "~/api/usePager";
import { plural } from "~/lib/format";
import type { Params } from "~/lib/paths";
import { RANGES, UNIT_MS } from "~/lib/ranges";
import { Card } from "~/ui/Card";
import { Empty, Loaded, Notice } from "~/ui/States";
import { type Column, PageFooter, Table } from "~/ui/Table";
import { useHold } from "~/ui/useHold";
import { BulkActions } from "./BulkActions";
import { DETAIL_COLUMNS, identityColumn } from "./columns";

// Filters come from the address, and may be anything. The API checks them and says what is wrong.
function findTasks(filters: Params, cursor?: string) {
  const { status, priority, type, queue, group, meta, since, until, within, q } = filters;
  const range = RANGES.find(({ name }) => name === within);
  const query = {
    status: status as Status,
    priority: priority as Priority,
    meta: meta ? [meta] : undefined,
    since: range ? new Date(Date.now() - range.count * UNIT_MS[range.unit]).toISOString() : since,
    ...{ type, queue, group, until, q, cursor },
  };
  return ok(api.GET("/tasks", { params: { query } }));
}

/** Give it a `key` made from its filters, so that paging and selection start afresh with them. */
export function TaskList({ filters, title }: { filters: Params; title?: string }) {
  const pager = usePager();
  const hold = useHold();
  const [chosen, setChosen] = useState<ReadonlySet<string>>(new Set());
  const held = hold.held || chosen.size > 0;
  const query = useQuery({
    queryKey: ["tasks", filters, pager.cursor],
    queryFn: () => findTasks(filters, pager.cursor),
    enabled: ({ state }) => !held || state.data === undefined,
    meta: { pace: filters.q ? 5 : 1 },
  });
  // A read that was already under way when the hold began must not move the rows either.
  const [shown, setShown] = useState({ page: query.data, cursor: pager.cursor });
  if (shown.cursor !== pager.cursor) setChosen(new Set());
  if (shown.cursor !== pager.cursor || (shown.page !== query.data && !(held && shown.page))) {
    setShown({ page: query.data, cursor: pager.cursor });
  }
  const tasks = shown.page?.items ?? [];
  const columns = [
    useRole("operator") && checkboxes(tasks, chosen, setChosen),
    identityColumn(held, !!filters.group),
    ...DETAIL_COLUMNS,
  ];
  const filtered = Object.values(filters).some(Boolean);

  function finish() {
    setChosen(new Set());
    hold.release();
  }

  return (
    <>
      {shown.page?.partial && (
        <Notice tone="pending">
          The history database cannot be read, so older tasks are missing.
        </Notice>
      )}
      <Card title={title}>
        <Loaded query={{ ...query, data: shown.page }}>
          {(page) => (
            <>
              <div {...hold.watch}>
                {tasks.length > 0 ? (
                  <Table columns={columns} rows={tasks} rowKey={(task) => task.task_id} />
                ) : (
                  <NoTasks page={page} filtered={filtered} />
                )}
              </div>
              <PageFooter
                pager={pager}
                next={page.next_cursor}
                onward={page.scanned > tasks.length ? "Look further back" : "Older"}
              >
                {tasks.length > 0 && describeReach(page)}
              </PageFooter>
            </>
          )}
        </Loaded>
      </Card>
      {chosen.size > 0 && (
        <BulkActions tasks={tasks.filter((task) => chosen.has(task.task_id))} onDone={finish} />
      )}
    </>
  );
}

function describeReach({ items, scanned, next_cursor }: TaskPage): string {
  if (scanned <= items.length) return `${plural(items.length, "task")}, newest first.`;
  const rest = next_cursor ? "Older tasks have not been searched." : "That is all of them.";
  return `Looked at ${plural(scanned, "task")} and found ${items.length || "none"}. ${rest}`;
}

function NoTasks({ page, filtered }: { page: TaskPage; filtered: boolean }) {
  if (!filtered) {
    return (
      <Empty icon={Inbox} title="No tasks yet" command="taskflow submit cpu fibonacci --n 30" />
    );
  }
  return (
    <Empty icon={SearchX} title={page.next_cursor ? "No match so far" : "No tasks match"}>
      {page.scanned > 0 && describeReach(page)}
    </Empty>
  );
}

function checkboxes(
  tasks: TaskSummary[],
  chosen: ReadonlySet<string>,
  choose: (ids: Set<string>) => void,
): Column<TaskSummary> {
  const all = chosen.size === tasks.length;
  const toggle = (id: string) =>
    new Set(chosen.has(id) ? [...chosen].filter((each) => each !== id) : [...chosen, id]);
  const box = (label: string, checked: boolean, onChange: () => void) => (
    <label className="relative z-1 -m-3 -mr-4 flex p-3 pr-1">
      <input type="checkbox" aria-label={label} className="size-4" {...{ checked, onChange }} />
    </label>
  );
  return {
    title: "Selected",
    header: box("Select all on this page", all, () =>
      choose(new Set(all ? [] : tasks.map((task) => task.task_id))),
    ),
    cell: ({ task_id }) =>
      box(`Select ${task_id}`, chosen.has(task_id), () => choose(toggle(task_id))),
  };
}
