/**
 * Lays a workflow out in columns, each task to the right of all that it depends on. Tasks that
 * would crowd a column share a box, so a fan-out of 10,000 draws as quickly as one of 10.
 */

import type { Status, Workflow } from "~/api/types";

const MOST_OF_ONE_NAME = 4;
const MOST_BOXES_IN_A_COLUMN = 12;

export type Box = {
  id: string;
  title: string;
  labels: string[];
  counts: Partial<Record<Status, number>>;
  column: number;
  /** 0 is the middle of the column. */
  row: number;
  parents: Set<Box>;
  children: Set<Box>;
};

export type Tasks = Map<string, Workflow["tasks"][string]>;

export function layOut(tasks: Tasks): Box[][] {
  const boxOf = new Map<string, Box>();
  return intoColumns(tasks).map((labels, column) => {
    const boxes = share(labels, tasks).map(([title, members]) => {
      const box: Box = {
        id: members[0] ?? "",
        title,
        labels: members,
        counts: {},
        column,
        row: 0,
        parents: new Set(),
        children: new Set(),
      };
      for (const label of members) {
        const task = tasks.get(label);
        if (!task) continue;
        boxOf.set(label, box);
        box.counts[task.status] = (box.counts[task.status] ?? 0) + 1;
        for (const parent of task.depends_on.flatMap((each) => boxOf.get(each) ?? [])) {
          box.parents.add(parent);
          parent.children.add(box);
        }
      }
      return box;
    });
    // Keeping each box level with its parents avoids most crossings.
    boxes.sort((a, b) => meanRow(a.parents) - meanRow(b.parents));
    for (const [index, box] of boxes.entries()) box.row = index - (boxes.length - 1) / 2;
    return boxes;
  });
}

const meanRow = (boxes: Set<Box>) => [...boxes].reduce((sum, { row }) => sum + row / boxes.size, 0);

/** Labels such as "7" lose their order in a JSON object, so parents may not come first. */
function intoColumns(tasks: Tasks): string[][] {
  const unplaced = new Map<string, number>();
  const dependants = new Map([...tasks.keys()].map((label) => [label, [] as string[]]));
  for (const [label, { depends_on }] of tasks) {
    const parents = depends_on.filter((parent) => tasks.has(parent));
    unplaced.set(label, parents.length);
    for (const parent of parents) dependants.get(parent)?.push(label);
  }
  const lastParentPlaced = (label: string) => {
    unplaced.set(label, (unplaced.get(label) ?? 0) - 1);
    return unplaced.get(label) === 0;
  };
  const columns: string[][] = [];
  let column = [...tasks.keys()].filter((label) => unplaced.get(label) === 0);
  while (column.length > 0) {
    columns.push(column);
    column = column.flatMap((label) => dependants.get(label) ?? []).filter(lastParentPlaced);
  }
  return columns;
}

/** The title and the labels of each box in one column. */
function share(labels: string[], tasks: Tasks): [string, string[]][] {
  const byName = new Map<string, string[]>();
  for (const label of labels) {
    const name = tasks.get(label)?.name ?? "";
    byName.get(name)?.push(label) ?? byName.set(name, [label]);
  }
  const apart = [...byName].flatMap(([name, members]): [string, string[]][] =>
    members.length > MOST_OF_ONE_NAME
      ? [[name, members]]
      : members.map((label) => [label, [label]]),
  );
  if (apart.length <= MOST_BOXES_IN_A_COLUMN) return apart;
  if (byName.size <= MOST_BOXES_IN_A_COLUMN) return [...byName];
  return [[`${byName.size} kinds of task`, labels]];
}
