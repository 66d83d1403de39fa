import { Link } from "react-router";
import type { Point } from "~/api/types";
import { count, moment, plural, sum } from "~/lib/format";
import { paths } from "~/lib/paths";
import { Dialog } from "~/ui/Dialog";

export const retriesIn = (point: Point) => sum(Object.values(point.retried));

type Props = { point: Point; unit: string; onClose: () => void };

/** These are attempts, of tasks that have since moved on, so no list of tasks has just them. */
export function Retries({ point, unit, onClose }: Props) {
  const byName = Object.entries(point.retried).toSorted(([, a], [, b]) => b - a);
  return (
    <Dialog
      title={`${plural(retriesIn(point), "attempt")} failed, to be retried`}
      onClose={onClose}
    >
      <p className="text-soft">
        In the {unit} from {moment(point.start).slice(0, -3)}. One task may have several of them,
        and may have ended since.
      </p>
      <ul className="mt-2 divide-y">
        {byName.map(([name, attempts]) => (
          <li key={name} className="flex justify-between gap-4 py-2">
            <Link to={paths.tasks({ name })} title="All its tasks" className="link wrap-anywhere">
              {name}
            </Link>
            <span className="font-medium tabular-nums">{count(attempts)}</span>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
