import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";
import { api, hasStatus, ok } from "~/api/client";
import { options } from "~/api/options.json";
import * as queries from "~/api/queries";
import { useRole } from "~/api/session";
import { capital, count, duration, moment, percent, sentence } from "~/lib/format";
import { pluck } from "~/lib/json";
import { paths, ROOT } from "~/lib/paths";
import { Card, Facts } from "~/ui/Card";
import { JsonCard } from "~/ui/Code";
import { CopyButton } from "~/ui/CopyButton";
import { Page } from "~/ui/Page";
import { Loaded, Notice } from "~/ui/States";
import { Meter, StatusBadge } from "~/ui/Status";
import { InsightsCard } from "./InsightsCard";
import { LargeValue } from "./LargeValue";
import { Logs } from "./Logs";
import { Output } from "./Output";
import { SignalForm } from "./SignalForm";
import { Steps } from "./Steps";
import { TaskActions } from "./TaskActions";
import { Timeline } from "./Timeline";
import { useWaits } from "./useWaits";
import { WhyWaiting } from "./WhyWaiting";

type Props = { task: queries.ExactTask };

export function TaskPage() {
  const { id = "" } = useParams();
  const query = useQuery(queries.task(id));
  // What was last read outlasts a deletion.
  const task = hasStatus(query.error, 404) ? undefined : query.data;
  return (
    <Page
      title={task?.name ?? "Task"}
      parent={{ label: "Tasks", to: paths.tasks() }}
      badge={
        <span role="status" className="flex">
          {task && <StatusBadge status={task.status} />}
        </span>
      }
      about={
        <span className="-my-1 flex items-center gap-1 font-mono text-xs">
          {id}
          <CopyButton text={id} what="the id" />
        </span>
      }
      actions={task && <TaskActions task={task} />}
    >
      <Loaded query={query}>{(loaded) => <Body key={id} task={loaded} />}</Loaded>
    </Page>
  );
}

function Body({ task }: Props) {
  const failures = task.attempts.filter(({ error }) => error);
  const signals = useWaits(task).filter(({ kind }) => kind === "signal");
  return (
    <>
      {task.status === "pending" && <WhyWaiting task={task} />}
      {task.status === "cancelled" && task.note && (
        <Notice tone="cancelled">{capital(task.note)}</Notice>
      )}
      {task.status === "running" && task.progress && <Progress {...task.progress} />}
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="flex min-w-0 flex-col gap-4">
          {signals.map((wait) => (
            <SignalForm key={wait.id} taskId={task.task_id} wait={wait} />
          ))}
          <Timeline task={task} />
          <Steps task={task} />
          <Output task={task} />
          {task.status === "completed" && <Result id={task.task_id} />}
          {task.payload_bytes ? (
            <LargeValue title="Payload" bytes={task.payload_bytes} href={urlOf(task.task_id)} />
          ) : (
            <JsonCard title="Payload" json={task.payload} />
          )}
          {(task.started_at || task.attempts.length > 0) && <Logs task={task} />}
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          {(task.error || failures.length > 0 || task.status === "completed") && (
            <InsightsCard
              subject={{ task: task.task_id }}
              revision={`${task.finished_at} ${failures.at(-1)?.number}`}
              completed={task.status === "completed"}
            />
          )}
          <Details task={task} />
        </div>
      </div>
    </>
  );
}

function Progress({ fraction, note }: { fraction: number; note: string | null }) {
  return (
    <Card className="space-y-2 p-4">
      <p className="flex justify-between gap-4">
        <span className="wrap-anywhere">{note ?? "Progress"}</span>
        <span className="font-medium tabular-nums">{percent(fraction)}</span>
      </p>
      <Meter share={fraction} />
    </Card>
  );
}

const urlOf = (id: string) => `${ROOT}/tasks/${encodeURIComponent(id)}`;

function Result({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["result", id],
    queryFn: async () => {
      const request = api.GET("/tasks/{task_id}/result", {
        params: { path: { task_id: id }, query: { masked: true, brief: true } },
        parseAs: "text",
      });
      const text = await ok(request);
      return {
        json: pluck(text, "result"),
        bytes: JSON.parse(text).result_bytes as number | undefined,
      };
    },
    meta: { pace: Infinity },
  });
  return (
    <Loaded query={query}>
      {({ json, bytes }) =>
        bytes ? (
          <LargeValue title="Result" bytes={bytes} href={`${urlOf(id)}/result?masked=true`} />
        ) : (
          <JsonCard title="Result" json={json} />
        )
      }
    </Loaded>
  );
}

const DEPENDENCIES_SHOWN = 20;
const SHOWN_APART = ["task_id", "queue", "max_retries"];

/** The text and number options that were given, but for those that have a line of their own. */
function plainOptions(task: Record<string, unknown>): [string, string][] {
  return options
    .filter(({ name, kind }) => ["text", "number"].includes(kind) && !SHOWN_APART.includes(name))
    .filter((option) => (task[option.name] ?? option.default) !== option.default)
    .map(({ name }) => [sentence(name), String(task[name])]);
}

function Details({ task }: Props) {
  const link = (to: string, text: string) => (
    <Link key={to} to={to} className="link">
      {text}
    </Link>
  );
  const isAdmin = useRole("admin");
  const { base, factor, max } = task.backoff;
  const more = task.depends_on.length - DEPENDENCIES_SHOWN;
  const dependencies = task.depends_on.length > 0 && (
    <span className="flex flex-col items-end gap-1 font-mono text-xs/5">
      {task.depends_on.slice(0, DEPENDENCIES_SHOWN).map((id) => link(paths.task(id), id))}
      {more > 0 && `and ${count(more)} more`}
    </span>
  );
  return (
    <Card title="Details">
      <Facts
        facts={[
          ["Task", link(paths.tasks({ name: task.name }), task.name)],
          ["Queue", link(paths.tasks({ queue: task.queue }), task.queue)],
          ["Priority", task.priority],
          ["Retries used", `${task.retries} of ${task.max_retries}`],
          ["Timeout", duration(task.timeout)],
          ["Backoff", `${duration(base)}, ×${factor}, up to ${duration(max)}`],
          ["Created", moment(task.created_at)],
          ["Finished", task.finished_at && moment(task.finished_at)],
          ["Failure group", task.group && link(paths.group(task.group), "All that failed alike")],
          ["Parent", task.parent_id && link(paths.task(task.parent_id), "The task that called it")],
          ["Workflow", task.workflow_id && link(paths.workflow(task.workflow_id), "See the graph")],
          ["Audit log", isAdmin && link(paths.audit({ target: task.task_id }), "Who changed it")],
          ["Depends on", dependencies],
          ["Expires", task.expires_at && moment(task.expires_at)],
          ...plainOptions(task),
          ...Object.entries(task.meta).map(([key, value]): [string, React.ReactNode] => [
            `meta.${key}`,
            link(paths.tasks({ meta: `${key}:${value}` }), value),
          ]),
        ]}
      />
    </Card>
  );
}
