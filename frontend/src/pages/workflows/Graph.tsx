import clsx from "clsx";
import { type CSSProperties, useLayoutEffect, useRef, useState } from "react";
import { Link } from "react-router";
import type { Status } from "~/api/types";
import { count, sentence } from "~/lib/format";
import { paths } from "~/lib/paths";
import { WAITS } from "~/pages/tasks/columns";
import { describeCounts, StatusBar, StatusIcon } from "~/ui/Status";
import type { Box, Tasks } from "./layout";

const WIDTH = 196;
const HEIGHT = 60;
const STEP = { x: WIDTH + 52, y: HEIGHT + 20 };
const MARGIN = 32;
// Only this many columns to each side of the view's middle are drawn.
const REACH = 8;

type Props = { columns: Box[][]; tasks: Tasks; chosen?: string; onChoose: (id?: string) => void };

export function Graph({ columns, tasks, chosen, onChoose }: Props) {
  const view = useRef<HTMLElement>(null);
  const unfinished = (box: Box) => box.counts.completed !== box.labels.length;
  const [front] = useState(() =>
    Math.max(
      columns.findIndex((boxes) => boxes.some(unfinished)),
      0,
    ),
  );
  const [middle, setMiddle] = useState(front);
  useLayoutEffect(() => {
    view.current?.scrollTo({
      left: MARGIN + front * STEP.x - (view.current.clientWidth - WIDTH) / 2,
    });
  }, [front]);

  const rows = columns.reduce((most, boxes) => Math.max(most, boxes.length), 2);
  const size = {
    width: (columns.length - 1) * STEP.x + WIDTH + 2 * MARGIN,
    height: (rows - 1) * STEP.y + HEIGHT + 2 * MARGIN,
  };
  const place = ({ column, row }: Box) => ({
    left: MARGIN + column * STEP.x,
    top: size.height / 2 + row * STEP.y - HEIGHT / 2,
  });
  const first = Math.max(middle - REACH, 0);
  const boxes = columns.slice(first, middle + REACH + 1).flat();
  const near = (box: Box) => Math.abs(box.column - middle) <= REACH;
  const edges = boxes.flatMap((box) => [
    ...[...box.parents].map((parent) => [parent, box] as const),
    ...[...box.children]
      .filter((child) => !near(child))
      .slice(0, 3)
      .map((child) => [box, child] as const),
  ]);

  function curve(from: Box, to: Box) {
    const [start, end] = [place(from), place(to)];
    const [x1, y1, x2, y2] = [
      start.left + WIDTH,
      start.top + HEIGHT / 2,
      end.left,
      end.top + HEIGHT / 2,
    ];
    const bend = (STEP.x - WIDTH) / 2;
    if (to.column === from.column + 1)
      return `M${x1},${y1} C${x1 + bend},${y1} ${x2 - bend},${y2} ${x2},${y2}`;
    // An edge that skips columns runs below their boxes, or it would seem to end at one.
    const lane = size.height - MARGIN / 2;
    return `M${x1},${y1} C${x1 + bend},${y1} ${x1 + bend},${lane} ${x1 + 2 * bend},${lane} H${x2 - 2 * bend} C${x2 - bend},${lane} ${x2 - bend},${y2} ${x2},${y2}`;
  }

  return (
    <section
      ref={view}
      aria-label="Graph"
      onScroll={({ currentTarget: { scrollLeft, clientWidth } }) =>
        setMiddle(Math.floor((scrollLeft + clientWidth / 2) / STEP.x))
      }
      className="max-h-[34rem] overflow-auto bg-[radial-gradient(var(--color-line)_1px,transparent_1px)] bg-size-[16px_16px]"
    >
      <div className="relative mx-auto overflow-clip" style={size}>
        <svg
          aria-hidden
          width={1}
          height={1}
          className="absolute overflow-visible fill-none"
          strokeWidth={1.5}
        >
          {edges.map(([from, to]) => (
            <path
              key={`${from.id} ${to.id}`}
              d={curve(from, to)}
              strokeDasharray={unfinished(from) ? "4 4" : undefined}
              className={unfinished(from) ? "stroke-cancelled-mark" : "stroke-completed-mark"}
            />
          ))}
        </svg>
        {boxes.map((box) => {
          const style = { ...place(box), width: WIDTH, height: HEIGHT };
          const task = box.labels.length === 1 ? tasks.get(box.id) : undefined;
          if (!task)
            return (
              <Stack
                key={box.id}
                {...{ box, style }}
                chosen={chosen === box.id}
                onChoose={onChoose}
              />
            );
          return (
            <Link
              key={box.id}
              to={paths.task(task.task_id)}
              title={task.name}
              style={style}
              className={boxClass(task.status)}
            >
              <span className="flex items-center gap-1.5 font-medium">
                <StatusIcon
                  status={task.status}
                  className={task.status === "running" ? "motion-safe:animate-pulse" : ""}
                />
                <span className="truncate">{box.title}</span>
              </span>
              <span className="truncate pl-5.5 text-xs text-muted">
                {sentence(task.waiting_for ? WAITS[task.waiting_for] : task.status)}
              </span>
            </Link>
          );
        })}
      </div>
    </section>
  );
}

function boxClass(status: Status) {
  return clsx(
    "absolute flex flex-col justify-center gap-0.5 rounded-lg border bg-surface px-3 text-left hover:bg-sunken",
    status === "failed"
      ? "border-failed-mark"
      : status === "running"
        ? "border-running-mark"
        : "border-edge",
  );
}

type StackProps = { box: Box; style: CSSProperties; chosen: boolean; onChoose: Props["onChoose"] };

function Stack({ box, style, chosen, onChoose }: StackProps) {
  const { counts, labels, title, id } = box;
  const worst =
    (["failed", "running", "pending", "cancelled"] as const).find((status) => counts[status]) ??
    "completed";
  return (
    <button
      type="button"
      aria-pressed={chosen}
      title={`${describeCounts(counts)}. Click to list them.`}
      onClick={() => onChoose(chosen ? undefined : id)}
      style={style}
      className={clsx(
        boxClass(worst),
        "shadow-[3px_3px_0_-1px_var(--color-surface),3px_3px_0_var(--color-edge),6px_6px_0_-1px_var(--color-surface),6px_6px_0_var(--color-edge)] aria-pressed:border-ink aria-pressed:bg-sunken",
      )}
    >
      <span className="mb-1.5 flex items-center gap-1.5 font-medium">
        <span className="truncate">{title}</span>
        <span className="ml-auto text-xs font-normal text-muted tabular-nums">
          ×{count(labels.length)}
        </span>
      </span>
      <StatusBar counts={counts} />
    </button>
  );
}
