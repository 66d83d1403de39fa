import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Percent } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import * as queries from "~/api/queries";
import type { Metrics } from "~/api/types";
import { compact, duration, NONE, percent, plural, sum } from "~/lib/format";
import { paths } from "~/lib/paths";
import type { Series } from "~/lib/ranges";
import { DUE_LATER } from "~/lib/waits";
import { taskCount } from "~/pages/tasks/finding";
import { StatusIcon } from "~/ui/Status";
import type { Tally } from "./Counted";

export function Tiles({ metrics, series }: { metrics: Metrics; series?: Series }) {
  const queues = useQuery(queries.queues).data ?? [];
  const slots = sum(useQuery(queries.workers).data?.map(({ concurrency }) => concurrency) ?? []);
  const { tasks } = metrics;
  // `scheduled` also counts the waits for a signal or for children that have a timeout.
  const dueLater = useQuery({ ...taskCount(DUE_LATER), enabled: metrics.scheduled > 0 }).data;
  const oldest = Math.max(0, ...queues.map(({ oldest_age }) => oldest_age ?? 0));
  const completed = sum(series?.points.map((point) => point.completed) ?? []);
  const failed = sum(series?.points.map((point) => point.failed) ?? []);
  const inRange = { name: series?.name, finished_since: series?.points[0]?.start };
  const period = series ? `in the last ${series.range.label}` : "";
  const ofName = series?.name ? ` · ${series.name}` : "";
  return (
    <div className="grid grid-cols-2 gap-px overflow-clip rounded-lg border bg-line shadow-card md:grid-cols-5">
      <Tile
        label="Pending"
        icon={<StatusIcon status="pending" />}
        to={paths.tasks({ status: "pending" })}
        value={compact(tasks.pending)}
      >
        {oldest > 0 ? `oldest ${duration(oldest)}` : "no backlog"}
        {metrics.scheduled > 0 && !!dueLater && (
          <>
            {" · "}
            <Link to={paths.tasks(DUE_LATER)} className="link relative">
              {compact(dueLater)} due later
            </Link>
          </>
        )}
      </Tile>
      <Tile
        label="Running"
        icon={<StatusIcon status="running" />}
        to={paths.tasks({ status: "running" })}
        value={compact(tasks.running)}
      >
        {plural(slots, "slot")} on{" "}
        <Link to="/ui/workers" className="link relative">
          {plural(metrics.workers, "worker")}
        </Link>
      </Tile>
      <Tile
        label={`Completed${ofName}`}
        icon={<StatusIcon status="completed" />}
        to={paths.tasks({ status: "completed", ...inRange })}
        counted={series && { tasks: completed, at: series.readAt }}
        value={series ? compact(completed) : NONE}
      >
        {period}
      </Tile>
      <Tile
        label={`Success rate${ofName}`}
        icon={<Percent className="text-muted" />}
        to={paths.tasks({ status: "failed", ...inRange })}
        counted={series && { tasks: failed, at: series.readAt }}
        value={percent(completed + failed ? completed / (completed + failed) : null)}
      >
        {series && `${compact(failed)} failed in that time`}
      </Tile>
      <Tile
        label="Dead letters"
        icon={<StatusIcon status="failed" />}
        to="/ui/dead"
        value={compact(tasks.failed)}
        alarming={tasks.failed > 0}
      >
        {tasks.failed ? "to replay or discard" : "nothing to replay"}
      </Tile>
    </div>
  );
}

type TileProps = {
  label: string;
  icon: ReactNode;
  to: string;
  value: string;
  counted?: Tally;
  alarming?: boolean;
  children: ReactNode;
};

function Tile({ label, icon, to, value, counted, alarming, children }: TileProps) {
  return (
    <div className="relative min-w-0 bg-surface p-4 hover:bg-sunken max-md:last:col-span-2">
      <Link to={to} state={{ counted }} className="stretched block">
        <span className="flex items-center gap-1.5 font-medium text-soft">
          {icon}
          <span className="truncate">{label}</span>
        </span>
        <span
          className={clsx(
            "mt-1.5 block text-[28px]/9 font-semibold tracking-tight tabular-nums",
            alarming && "text-failed",
          )}
        >
          {value}
        </span>
      </Link>
      <span className="block text-xs text-muted">{children}</span>
    </div>
  );
}
