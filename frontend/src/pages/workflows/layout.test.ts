import { expect, test } from "vitest";
import { layOut, type Tasks } from "./layout";

function graph(rows: [label: string, name: string, ...parents: string[]][]): Tasks {
  return new Map(
    rows.map(([label, name, ...depends_on]) => [
      label,
      { task_id: `task_${label}`, name, status: "pending", waiting_for: null, depends_on },
    ]),
  );
}

const titles = (tasks: Tasks) => layOut(tasks).map((boxes) => boxes.map(({ title }) => title));
const labels = (count: number) => Array.from({ length: count }, (_, n) => `t${n}`);

test("a task lies right of all its parents, in whatever order they are listed", () => {
  const tasks = graph([
    ["1", "job", "a", "b"],
    ["b", "job", "a"],
    ["a", "job", "pruned"],
  ]);
  expect(titles(tasks)).toEqual([["a"], ["b"], ["1"]]);
});

test("a wide fan-out shares one box", () => {
  const parts = labels(9998);
  const tasks = graph([
    ["split", "split"],
    ...parts.map((label): [string, string, string] => [label, "part", "split"]),
    ["join", "join", ...parts],
  ]);
  expect(titles(tasks)).toEqual([["split"], ["part"], ["join"]]);
  expect(layOut(tasks)[1]?.[0]?.counts).toEqual({ pending: 9998 });
});

test("so do many tasks of different names", () => {
  expect(titles(graph(labels(500).map((label) => [label, label])))).toEqual([
    ["500 kinds of task"],
  ]);
});

test("a chain of 10,000 needs no deep recursion", () => {
  expect(
    layOut(graph(labels(10_000).map((label, n) => [label, "step", `t${n - 1}`]))),
  ).toHaveLength(10_000);
});
