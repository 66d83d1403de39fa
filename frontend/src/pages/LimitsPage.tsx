import { useQuery } from "@tanstack/react-query";
import { Gauge, Pencil, Plus, Trash2 } from "lucide-react";
import { Link } from "react-router";
import { api, ok } from "~/api/client";
import { asShown, saveNamed } from "~/api/edits";
import * as queries from "~/api/queries";
import type { Limit } from "~/api/types";
import { capital, count } from "~/lib/format";
import { type Params, paths } from "~/lib/paths";
import { DialogButton } from "~/ui/ActionButton";
import { Card } from "~/ui/Card";
import { Checkbox, Input, numberOf, textOf } from "~/ui/Field";
import { Page } from "~/ui/Page";
import { Empty, Loaded } from "~/ui/States";
import { actionsColumn, type Column, sourceColumn, Table, TwoLines } from "~/ui/Table";

const COLUMNS: Column<Limit>[] = [
  {
    title: "Limit",
    main: true,
    cell: (limit) => (
      <>
        <TwoLines detail={describe(limit)}>
          <span className="font-medium">{limit.name}</span>
        </TwoLines>
        <Unused name={limit.name} />
      </>
    ),
  },
  sourceColumn("md"),
  {
    title: "Running",
    number: true,
    from: "sm",
    cell: ({ name, running }) => (
      <Tasks limit={name} filters={{ status: "running" }} number={running} />
    ),
  },
  {
    title: "Held back",
    number: true,
    cell: ({ name, held }) => (
      <Tasks limit={name} filters={{ status: "pending", waiting_for: "limit" }} number={held} />
    ),
  },
  actionsColumn((limit) => (
    <>
      {limit.source === "operator" && (
        <DialogButton
          look="quiet"
          icon={Trash2}
          label={`Remove ${limit.name}`}
          dialog={remover(limit)}
        />
      )}
      <DialogButton
        look="quiet"
        icon={Pencil}
        label={`Edit ${limit.name}`}
        dialog={editor(limit)}
      />
    </>
  )),
];

export function LimitsPage() {
  const query = useQuery({
    queryKey: ["limits"],
    queryFn: () => ok(api.GET("/limits")),
    meta: { pace: 2 },
  });
  return (
    <Page
      title="Limits"
      about="How many tasks of a kind may run at once, and how often they may start, across all workers."
      actions={
        <DialogButton icon={Plus} dialog={editor()}>
          New limit
        </DialogButton>
      }
    >
      <Card>
        <Loaded query={query}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty
                icon={Gauge}
                title="No limits"
                command={'@app.task(concurrency=5, rate="100/m")'}
              >
                Set one here, or beside the task in code.
              </Empty>
            ) : (
              <Table columns={COLUMNS} rows={items} rowKey={({ name }) => name} />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

type Rule = NonNullable<Limit["in_code"]>;

function describe({ concurrency, rate, per_key }: Rule): string {
  if (!concurrency && !rate) return "No limit";
  const parts = [concurrency && `${count(concurrency)} at once`, rate && `a rate of ${rate}`];
  return capital(parts.filter(Boolean).join(", ")) + (per_key ? ", for each key" : "");
}

/** The names that tasks count against. Undefined until the catalogue has come. */
function useLimitNames(): string[] | undefined {
  const entries = useQuery(queries.catalog).data;
  return entries && [...new Set(entries.map(({ limit, name }) => limit ?? name))];
}

/** A deploy may have renamed its task, or moved it to a shared limit. */
function Unused({ name }: { name: string }) {
  if (useLimitNames()?.includes(name) ?? true) return null;
  return <p className="text-xs text-pending">No worker has a task that counts against it.</p>;
}

/** A limit counts a batch as one, and the list has each of its tasks. */
function Tasks({ limit, filters, number }: { limit: string; filters: Params; number: number }) {
  const users = useQuery(queries.catalog).data?.filter(
    (each) => (each.limit ?? each.name) === limit,
  );
  if (number === 0) return <span className="text-muted">0</span>;
  const inBatches =
    filters.status === "running" && !!users?.length && users.every(({ batch }) => batch);
  return (
    <Link to={paths.tasks({ ...filters, limited_by: limit })} className="link">
      {count(number)}
      {inBatches && (number === 1 ? " batch" : " batches")}
    </Link>
  );
}

const NO_RULE: Rule = { concurrency: null, rate: null, per_key: false, ordered: true };

function editor(limit?: Limit) {
  return {
    title: limit ? `Edit ${limit.name}` : "New limit",
    verb: "Save",
    async run(form: FormData) {
      const typed: Rule = {
        concurrency: numberOf(form, "concurrency") ?? null,
        rate: textOf(form, "rate") ?? null,
        per_key: form.has("per_key"),
        ordered: form.has("ordered"),
      };
      // What was left alone goes on following the code.
      const changes = Object.entries(typed).filter(
        ([field, value]) => value !== (limit ?? NO_RULE)[field as keyof Rule],
      );
      if (limit && changes.length === 0) return undefined;
      const body = Object.fromEntries(changes);
      return saveNamed(form, limit, (params) => ok(api.PUT("/limits/{name}", { params, body })));
    },
    children: <Fields limit={limit} />,
  };
}

function Fields({ limit }: { limit?: Limit }) {
  const names = useLimitNames();
  const { concurrency, rate, per_key, ordered } = limit ?? NO_RULE;
  return (
    <>
      {!limit && (
        <Input
          label="Name"
          name="name"
          required
          suggestions={names}
          hint="A task's name, or that of a limit which tasks share."
        />
      )}
      <div className="grid grid-cols-2 gap-4">
        <Input
          label="Concurrency"
          name="concurrency"
          type="number"
          min={1}
          placeholder="No limit"
          defaultValue={concurrency ?? ""}
        />
        <Input
          label="Rate"
          name="rate"
          placeholder="No limit"
          hint="Such as 100/m or 5/10s"
          defaultValue={rate ?? ""}
        />
      </div>
      <Checkbox label="Apply it to each key by itself" name="per_key" defaultChecked={per_key} />
      <Checkbox
        label="With 1 at once, a task that waits to retry holds back those behind it"
        name="ordered"
        defaultChecked={ordered}
      />
      <p className="text-xs text-muted">
        {limit?.in_code && `In code: ${describe(limit.in_code)}. `}
        What you change here overrides the code, and survives deploys. The rest follows the code.
      </p>
    </>
  );
}

function remover(limit: Limit) {
  const { name, in_code } = limit;
  return {
    title: `Remove the limit on ${name}?`,
    verb: "Remove",
    danger: true,
    async run() {
      const { in_force } = await ok(api.DELETE("/limits/{name}", { params: asShown(limit) }));
      return in_force ? `The limit in code applies again. ${describe(in_force)}.` : "Removed.";
    },
    children: (
      <p className="text-soft">
        {in_code
          ? `The limit in code applies again. ${describe(in_code)}.`
          : "The tasks that it holds back are released."}
      </p>
    ),
  };
}
