/** The search box's language: `status:failed meta.customer:"Acme Ltd" some text`. */

import { storeNow } from "./clock";
import { parseDuration } from "./durations";
import type { Params } from "./paths";

export const FIELDS: Record<string, string> = {
  status: "Pending, failed and so on",
  name: "Exactly this task",
  queue: "On this queue",
  priority: "High, medium or low",
  "meta.": "A label, such as meta.customer:acme",
  waiting_for: "What a pending task waits for",
  since: "Created since, such as 2h or 2026-03-01",
  until: "Created up to",
  finished_since: "Ended since",
  finished_until: "Ended up to",
  type: "A task, or the part of its name before a dot",
  limited_by: "Unfinished, and under this limit",
  key: "The key of its limit",
  fair_key: "Its fairness key",
  parent: "The id of the task that called it",
  group: "A failure group",
};
export const TIMES = ["since", "until", "finished_since", "finished_until"];

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
// Quoted text comes first, so that what was copied from a payload is never taken for a filter.
const TOKEN = new RegExp(String.raw`${STRING}|(?<!\S)([\w.-]+):(${STRING}(?!\S)|\S+)\s*`, "g");

export const isField = (name: string) =>
  name.startsWith("meta.") ? name !== "meta." : Object.hasOwn(FIELDS, name);

/** The filters that a line names, with the rest of it as `q`. Throws for a time that is none. */
export function parseSearch(line: string): Params {
  const filters: Params = {};
  const text = line.replace(TOKEN, (whole, name?: string, typed = "") => {
    if (!name || !isField(name)) return whole;
    const value = unquote(typed);
    filters[name] = TIMES.includes(name) ? toTime(name, value) : value;
    return "";
  });
  return { ...filters, q: text.trim() };
}

function unquote(typed: string): string {
  try {
    return typed.startsWith('"') ? JSON.parse(typed) : typed;
  } catch {
    return typed;
  }
}

/** A duration is that long ago. A date or time with no offset is the browser's. */
function toTime(name: string, value: string): string {
  if (/^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(value)) return value;
  try {
    const ofDay = name.endsWith("until") ? "T23:59:59.999" : "T00:00";
    const time = /^\d{4}-/.test(value)
      ? Date.parse(value.length === 10 ? value + ofDay : value)
      : storeNow() - parseDuration(value) * 1000;
    return new Date(time).toISOString();
  } catch {
    throw new Error(`${name}: give a time such as 2h, 2026-03-01 or 2026-03-01T14:30.`);
  }
}

export type Completion = { word: string; hint?: string };

/** What the last word of a line may become. `known` has the values of each field, `meta.KEY` too. */
export function complete(line: string, known: Record<string, readonly string[]>): Completion[] {
  const [name = "", typed] = lastWord(line).split(/:(.*)/s);
  if (typed === undefined) {
    if (line.trim() && !name && !line.includes(":")) return [];
    const labels = name ? Object.keys(known).filter((each) => each.startsWith("meta.")) : [];
    return [...Object.keys(FIELDS), ...labels]
      .filter((field) => field.startsWith(name) && !(field === "meta." && name === field))
      .map((field) => ({ word: field === "meta." ? field : `${field}:`, hint: FIELDS[field] }));
  }
  const start = typed.replace(/^"/, "").toLowerCase();
  return (Object.hasOwn(known, name) ? (known[name] ?? []) : [])
    .filter((value) => value.toLowerCase().includes(start))
    .map((value) => ({
      word: `${name}:${/^[^\s"]+$/.test(value) ? value : JSON.stringify(value)} `,
    }));
}

export const lastWord = (line: string) => /\S*$/.exec(line)?.[0] ?? "";
