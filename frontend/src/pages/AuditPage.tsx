import { useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { Link } from "react-router";
import { api, ok } from "~/api/client";
import type { AuditEntry } from "~/api/types";
import { usePager } from "~/api/usePager";
import { count, moment, sentence } from "~/lib/format";
import { paths, useUrlFilters } from "~/lib/paths";
import { FilterSelect, SearchBox } from "~/ui/Filters";
import { ListCard } from "~/ui/ListCard";
import { Page } from "~/ui/Page";
import { Empty, Notice } from "~/ui/States";
import { Badge } from "~/ui/Status";
import { type Column, TwoLines } from "~/ui/Table";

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
    cell: ({ actor, role, address }) => (
      <div className="w-44">
        <TwoLines detail={[role, address].filter(Boolean).join(" · ")}>{actor}</TwoLines>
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
  const pager = usePager(filters);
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
  const actions = [...new Set(query.data?.items.map((entry) => entry.action))].sort();
  return (
    <Page
      title="Audit log"
      about="Every operator’s and admin’s action, and every refusal, newest first."
    >
      <div className="flex flex-wrap gap-2">
        <SearchBox label="Who: a key's name" {...bind("actor")} />
        <SearchBox label="To what: an id or a name" {...bind("target")} />
        <FilterSelect
          label="Any action"
          choices={actions.map((name) => [name, sentence(name)])}
          {...bind("action")}
        />
        <FilterSelect label="Any outcome" choices={Object.keys(TONES)} {...bind("outcome")} />
      </div>
      {query.data?.partial && (
        <Notice tone="pending">
          The history database cannot be read, so older entries are missing.
        </Notice>
      )}
      <ListCard query={query} pager={pager} columns={COLUMNS} rowKey={({ id }) => id}>
        <Empty
          icon={ScrollText}
          title={query.data?.next_cursor ? "No entry so far" : "No entries"}
        />
      </ListCard>
    </Page>
  );
}

function Deed({ action, target, detail, unrecorded, actor, at }: AuditEntry) {
  return (
    <div className="wrap-anywhere">
      <p>
        <span className="mr-1 font-medium">{sentence(action)}</span>{" "}
        <span className="font-mono text-xs text-soft">
          {target?.startsWith("task_") ? (
            <Link to={paths.task(target)} className="link">
              {target}
            </Link>
          ) : (
            target
          )}
        </span>
      </p>
      <p className="line-clamp-3 text-xs/5 text-muted">
        {detail}
        {unrecorded > 0 && ` (${count(unrecorded)} more refusals went unrecorded)`}
      </p>
      <p className="text-xs/5 text-muted @2xl:hidden">
        {actor} · {moment(at)}
      </p>
    </div>
  );
}
