/**
 * Payloads and results stay text from the API to the screen and back. Parsing them would round big
 * integers, turn 1.0 into 1 and reorder keys.
 */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Valid JSON that `stringify` passes on as it is. */
export class RawJson {
  // Lets it stand where the API takes any JSON object.
  [key: string]: unknown;

  constructor(readonly text: string) {}
}

export function stringify(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${stringify(item)}`).join(",")}}`;
}

export function tokens(json: string) {
  return json.matchAll(TOKEN);
}

const opens = (token: string) => token === "{" || token === "[";
const closes = (token: string) => token === "}" || token === "]";

/** The text of each value in an object, by key, or in an array, by position. */
export function children(json: string): Map<string, string> {
  const found = new Map<string, string>();
  let depth = 0;
  let start = 0;
  let key: string | undefined;
  for (const { 0: token, index } of tokens(json)) {
    if (depth === 1 && token === ":") {
      key = JSON.parse(json.slice(start, index));
      start = index + 1;
    } else if (depth === 1 && (token === "," || closes(token))) {
      const value = json.slice(start, index).trim();
      if (value) found.set(key ?? String(found.size), value);
      start = index + 1;
    }
    if (opens(token) && depth++ === 0) start = index + 1;
    if (closes(token)) depth--;
  }
  return found;
}

/** The text of the value at a path, or `null` if there is none. */
export function pluck(json: string, ...path: string[]): string {
  return path.reduce((text, key) => children(text).get(key) ?? "null", json);
}

export function indent(json: string): string {
  let text = "";
  let depth = 0;
  let previous = "";
  for (const [token] of tokens(json)) {
    if (closes(token)) depth--;
    if (previous === "," || opens(previous) !== closes(token)) text += `\n${"  ".repeat(depth)}`;
    text += token === ":" ? ": " : token;
    if (opens(token)) depth++;
    previous = token;
  }
  return text;
}

/** Checks what someone typed, with an error that names the field. */
export function rawJson(text: string, field: string): RawJson {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`${field} is not valid JSON: ${(error as Error).message}`);
  }
  return new RawJson(text.trim());
}

const significant = (number: string) => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

/** Throws for a number that would not arrive as it was typed, since it is read as a float. */
export function keepsDigits(json: RawJson): RawJson {
  for (const [typed] of tokens(json.text)) {
    if (!/^-?\d+[.e]/i.test(typed)) continue;
    const read = String(Number(typed));
    if (/\.\d+0$/.test(typed) || significant(typed) !== significant(read)) {
      throw new Error(
        `${typed} would arrive as ${read}. Write "${typed}", in quotes, to keep its digits.`,
      );
    }
  }
  return json;
}
