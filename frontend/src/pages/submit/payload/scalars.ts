/** Between what is typed in a control and its JSON. Numbers are never parsed, so keep every digit. */

import { parseDuration } from "~/lib/durations";
import { indent, keepsDigits, rawJson } from "~/lib/json";
import type { Scalar } from "./shapes";

type Codec = {
  /** Throws for text that is not of this kind. */
  write: (typed: string) => string;
  /** Undefined for a value that the control cannot show. */
  read: (json: string) => string | undefined;
};

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const WALL_CLOCK = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?(?=(\.\d+)?$)/;

const quote = (text: string) => JSON.stringify(text);
const unquote = (json: string): string | undefined =>
  json.startsWith('"') ? JSON.parse(json) : undefined;
const part = (pattern: RegExp) => (json: string) => unquote(json)?.match(pattern)?.[0];

function checked(typed: string, pattern: RegExp, example: string): string {
  if (!pattern.test(typed.trim())) throw new Error(`Give a number, such as ${example}.`);
  return typed.trim();
}

export const SCALARS: Record<Scalar, Codec> = {
  text: { write: quote, read: unquote },
  secret: { write: quote, read: unquote },
  number: {
    write: (typed) => checked(typed, NUMBER, "30 or 0.5"),
    read: (json) => json.match(NUMBER)?.[0],
  },
  decimal: {
    write: (typed) => quote(checked(typed, DECIMAL, "19.90")),
    read: (json) => (unquote(json) ?? json).match(DECIMAL)?.[0],
  },
  date: { write: quote, read: part(/^\d{4}-\d\d-\d\d$/) },
  time: { write: quote, read: part(/^\d\d:\d\d(:\d\d)?(?=(\.\d+)?$)/) },
  wallClock: { write: quote, read: part(WALL_CLOCK) },
  moment: {
    write: (typed) => quote(withOffset(new Date(typed))),
    read(json) {
      const time = new Date(part(/^\d{4}-\d\d-\d\dT.*/)(json) ?? Number.NaN);
      if (Number.isNaN(time.getTime())) return undefined;
      return withOffset(time).slice(0, time.getSeconds() ? 19 : 16);
    },
  },
  duration: {
    write: (typed) => quote(/^-?P/.test(typed) ? typed : `PT${parseDuration(typed)}S`),
    read: unquote,
  },
  choice: { write: (typed) => typed, read: (json) => json },
  json: { write: (typed) => keepsDigits(rawJson(typed, "This")).text, read: indent },
};

/** On the browser's clock, so that the task sees the day and hour that were picked. */
function withOffset(time: Date): string {
  const minutes = -time.getTimezoneOffset();
  const local = new Date(time.getTime() + minutes * 60_000).toISOString().slice(0, 19);
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return `${local}${minutes < 0 ? "-" : "+"}${offset}`;
}
