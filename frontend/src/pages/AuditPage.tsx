import { useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { Link } from "react-router";
import { api, ok } from "~/api/client";
import type { AuditEntry } from "~/api/types";
import { usePager } from "~/api/usePager";
import { count, moment, plural, sentence } from "~/lib/format";
import { paths, useUrlFilters } from "~/lib/paths";
import type { Choice } from "~/ui/Field";
import { FilterSelect, SearchBox } from "~/ui/Filters";
import { ListCard } from "~/ui/ListCard";
import { Page } from "~/ui/Page";
import { Empty, Notice } from "~/ui/States";
import { Badge } from "~/ui/Status";
import type { Column } from "~/ui/Table";

const TONES = { done: "completed", failed: "pending", refused: "failed" } as const;

const COLUMNS: Column<AuditEntry>[] = [
  {
    title: "When",
    from: "md",
    cell: ({ at }) => (
      <time dateTime={at} className="text-muted tabular-nums">
        {moment(at)}
      </time>
    ),
  },
  { title: "What", main: true, cell: (entry) => <Deed {...entry} /> },
  {
    title: "Who",
    from: "md",
    cell: (entry) => (
      <div className="w-56 wrap-anywhere whitespace-normal">
        <Actor {...entry} />
        <p className="text-xs/5 text-muted">
          {[entry.role, entry.address].filter(Boolean).join(" · ")}
        </p>
      </div>
    ),
  },
  {
    title: "Outcome",
    cell: ({ outcome }) => <Badge tone={TONES[outcome]}>{sentence(outcome)}</Badge>,
  },
];

export function AuditPage() {
  const { filters, bind } = useUrlFilters();
  const pager = usePager();
  const { actor, action, target, since, until } = filters;
  const outcome = filters.outcome as AuditEntry["outcome"] | undefined;
  const query = useQuery({
    queryKey: ["audit", filters, pager.cursor],
    queryFn: () =>
      ok(
        api.GET("/audit", {
          params: { query: { actor, action, target, outcome, since, until, cursor: pager.cursor } },
        }),
      ),
    meta: { pace: 5 },
  });
  const actions = useQuery({
    queryKey: ["audit actions"],
    queryFn: async () => (await ok(api.GET("/audit/actions"))).items,
    meta: { pace: Infinity },
  });
  const choices = (actions.data ?? [])
    .toSorted((a, b) => Number(b.is_change) - Number(a.is_change))
    .map(
      ({ action, is_change }): Choice => [
        action,
        sentence(action) + (is_change ? "" : " (refused)"),
      ],
    );
  return (
    <Page
      title="Audit log"
      about="Every operator’s and admin’s action, and every refusal, newest first."
    >
      <div className="flex flex-wrap gap-2">
        <SearchBox label="Who: a key's name or id" {...bind("actor")} />
        <SearchBox label="To what: an id or a name" {...bind("target")} />
        <FilterSelect label="Any action" choices={choices} {...bind("action")} />
        <FilterSelect label="Any outcome" choices={Object.keys(TONES)} {...bind("outcome")} />
      </div>
      {query.data?.partial && (
        <Notice tone="pending">
          The history database cannot be read, so older entries are missing.
        </Notice>
      )}
      <ListCard query={query} pager={pager} columns={COLUMNS} rowKey={({ id }) => id}>
        <Empty icon={ScrollText} title="No entries" />
      </ListCard>
    </Page>
  );
}

/** Keys may share a name, so the end of the key's id goes with it. */
function Actor({ actor, key_id }: AuditEntry) {
  return (
    <Link
      to={paths.audit({ actor: key_id ?? actor })}
      title="All by this caller"
      className="hover:underline"
    >
      {actor}
      {key_id && (
        <span className="inline-block pl-1 font-mono text-xs text-muted">…{key_id.slice(-8)}</span>
      )}
    </Link>
  );
}

function Target({ id }: { id: string }) {
  const to =
    (id.startsWith("task_") && paths.task(id)) ||
    (id.startsWith("flow_") && paths.workflow(id)) ||
    (id.startsWith("op_") && paths.audit({ target: id }));
  if (!to) return id;
  return (
    <Link to={to} className="link">
      {id}
    </Link>
  );
}

function Deed(entry: AuditEntry) {
  const { action, target, task_ids, detail, unrecorded, at } = entry;
  return (
    <div className="wrap-anywhere">
      <p>
        <span className="mr-1 font-medium">{sentence(action)}</span>{" "}
        <span className="font-mono text-xs text-soft">{target && <Target id={target} />}</span>
      </p>
      <p className="line-clamp-3 text-xs/5 text-muted">
        {detail}
        {unrecorded > 0 && ` (${count(unrecorded)} more refusals went unrecorded)`}
      </p>
      {task_ids.length > 0 && (
        <details className="text-xs/5 text-muted">
          <summary>{plural(task_ids.length, "task")}</summary>
          <ul className="font-mono text-soft">
            {task_ids.map((id) => (
              <li key={id}>
                <Target id={id} />
              </li>
            ))}
          </ul>
        </details>
      )}
      <p className="text-xs/5 text-muted @2xl:hidden">
        <Actor {...entry} /> · {moment(at)}
      </p>
    </div>
  );
}
