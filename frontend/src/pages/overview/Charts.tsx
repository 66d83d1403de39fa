import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import type { Point, Status } from "~/api/types";
import { compact, count, duration, moment, NONE } from "~/lib/format";
import { paths } from "~/lib/paths";
import { type Series, UNIT_MS } from "~/lib/ranges";
import { Card } from "~/ui/Card";
import { Segments } from "~/ui/Filters";
import type { Tally } from "./Counted";
import { Retries, retriesIn } from "./Retries";

type Mark = {
  label: string;
  colour: string;
  value: (point: Point) => number | null;
  /** Of the tasks that it counts. */
  status?: Status;
};

const THROUGHPUT: Mark[] = [
  {
    label: "Completed",
    colour: "var(--color-completed-mark)",
    value: (point) => point.completed,
    status: "completed",
  },
  {
    label: "Retried",
    colour: "var(--color-pending-mark)",
    value: retriesIn,
  },
  {
    label: "Failed",
    colour: "var(--color-failed-mark)",
    value: (point) => point.failed,
    status: "failed",
  },
];

const latencyMarks = (kind: "run" | "wait"): Mark[] => [
  { label: "Median", colour: "var(--color-muted)", value: (point) => point[`${kind}_p50`] },
  {
    label: "95th percentile",
    colour: "var(--color-running-mark)",
    value: (point) => point[`${kind}_p95`],
  },
];

/** Opens the tasks that finished in a period: those of one mark, or all. */
function useOpenTasks({ points, range, name, readAt }: Series) {
  const navigate = useNavigate();
  return (start: unknown, mark?: Mark) => {
    const point = points.find((each) => each.start === start);
    if (!point) return;
    const lastMillisecond = new Date(Date.parse(point.start) + UNIT_MS[range.unit] - 1);
    const filters = {
      status: mark?.status,
      name,
      finished_since: point.start,
      finished_until: lastMillisecond.toISOString().replace("Z", "999Z"),
    };
    const counted: Tally | undefined = mark && { tasks: mark.value(point) ?? 0, at: readAt };
    navigate(paths.tasks(filters), { state: { counted } });
  };
}

export default function Charts(series: Series) {
  const openTasks = useOpenTasks(series);
  const [kind, setKind] = useState<"run" | "wait">("run");
  const [retried, setRetried] = useState<Point>();
  const latency = latencyMarks(kind);
  return (
    <div className="grid gap-4 xl:grid-cols-2">
      <Card title="Throughput" aside={`Attempts per ${series.range.unit}`}>
        <Chart
          title="Throughput"
          series={series}
          marks={THROUGHPUT}
          format={count}
          tick={compact}
          whole
        >
          {THROUGHPUT.map((mark) => (
            <Bar
              key={mark.label}
              name={mark.label}
              dataKey={mark.value}
              stackId="all"
              fill={mark.colour}
              onClick={({ payload }, _, event) => {
                event.stopPropagation();
                if (mark.status) openTasks(payload.start, mark);
                else setRetried(payload);
              }}
              maxBarSize={22}
              isAnimationActive={false}
            />
          ))}
        </Chart>
      </Card>
      {retried && (
        <Retries point={retried} unit={series.range.unit} onClose={() => setRetried(undefined)} />
      )}
      <Card
        title="Latency"
        aside={
          <Segments
            label="Latency of"
            value={kind}
            choices={[
              ["run", "Run time"],
              ["wait", "Wait"],
            ]}
            onChange={setKind}
          />
        }
      >
        <Chart title="Latency" series={series} marks={latency} format={duration} tick={duration}>
          {latency.map(({ label, colour, value }) => (
            <Line
              key={label}
              name={label}
              dataKey={value}
              type="monotone"
              stroke={colour}
              strokeWidth={2}
              dot={{ r: series.points.length > 30 ? 1 : 2.5, fill: colour, strokeWidth: 0 }}
              isAnimationActive={false}
            />
          ))}
        </Chart>
      </Card>
    </div>
  );
}

type ChartProps = {
  title: string;
  series: Series;
  marks: Mark[];
  format: (value: number) => string;
  tick: (value: number) => string;
  whole?: boolean;
  children: ReactNode;
};

const AXIS = {
  axisLine: false,
  tickLine: false,
  tick: { fill: "var(--color-muted)", fontSize: 11 },
};

function Chart({ title, series, marks, format, tick, whole, children }: ChartProps) {
  const openTasks = useOpenTasks(series);
  const { points, range } = series;
  const idle = !points.some((point) => marks.some(({ value }) => value(point)));
  const time = new Intl.DateTimeFormat("en-GB", {
    weekday: range.name === "7d" ? "short" : undefined,
    hour: "2-digit",
    minute: "2-digit",
  });

  function describe(start: unknown) {
    const point = points.find((each) => each.start === start);
    if (!point) return null;
    return (
      <div className="rounded-lg border border-edge bg-surface px-3 py-2 text-xs/5 shadow-float">
        <p className="text-muted">
          {moment(point.start).slice(0, -3)}
          {point === points.at(-1) && ", so far"}
        </p>
        {marks.map((mark) => {
          const value = mark.value(point);
          return (
            <p key={mark.label} className="flex justify-between gap-6">
              <Swatch {...mark} />
              <span className="font-medium tabular-nums">
                {value === null ? NONE : format(value)}
              </span>
            </p>
          );
        })}
      </div>
    );
  }

  return (
    <div className="relative px-2 pt-4 pb-3">
      <ComposedChart
        responsive
        aria-label={`${title} in the last ${range.label}`}
        data={points}
        className="h-44 w-full"
        margin={{ top: 10, right: 16 }}
        onClick={({ activeLabel }) => openTasks(activeLabel)}
      >
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis
          {...AXIS}
          dataKey="start"
          height={24}
          minTickGap={32}
          interval="equidistantPreserveStart"
          tickFormatter={(start) => time.format(new Date(start))}
        />
        <YAxis
          {...AXIS}
          width={54}
          niceTicks="snap125"
          allowDecimals={!whole}
          tickFormatter={tick}
        />
        <Tooltip
          filterNull={false}
          isAnimationActive={false}
          cursor={{ stroke: "var(--color-edge)" }}
          content={({ label }) => describe(label)}
        />
        {children}
      </ComposedChart>
      {idle && (
        <p className="absolute top-20 left-1/2 -translate-x-1/2 bg-surface px-2 text-center text-muted">
          Nothing ran in the last {range.label}
        </p>
      )}
      <p className="mt-1 flex justify-center gap-4 text-xs text-soft">
        {marks.map((mark) => (
          <Swatch key={mark.label} {...mark} />
        ))}
      </p>
    </div>
  );
}

function Swatch({ label, colour }: Mark) {
  return (
    <span className="flex items-center gap-1.5">
      <span className="size-2 rounded-xs" style={{ background: colour }} />
      {label}
    </span>
  );
}
