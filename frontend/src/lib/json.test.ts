import { expect, test } from "vitest";
import { children, indent, keepsDigits, pluck, RawJson, rawJson, stringify } from "./json";

const AWKWARD = '{"2":9223372036854775807,"1":1.0,"__proto__":[],"a\\"}":{},"s":"x,:]\\\\"}';

test("a plucked value keeps its digits, its key order and its odd keys", () => {
  expect(pluck(`{"items":[0,{"payload": ${AWKWARD} }]}`, "items", "1", "payload")).toBe(AWKWARD);
  expect([...children(AWKWARD).keys()]).toEqual(["2", "1", "__proto__", 'a"}', "s"]);
});

test("a missing value is null", () => {
  expect(pluck('{"a":[]}', "a", "0")).toBe("null");
});

test("indenting changes only white space", () => {
  expect(indent(AWKWARD).replace(/\s/g, "")).toBe(AWKWARD);
  const plain = { a: [1, { b: null }, []], c: {}, d: "x y" };
  expect(indent(JSON.stringify(plain))).toBe(JSON.stringify(plain, null, 2));
});

test("a megabyte of escapes is one token", () => {
  const json = JSON.stringify("\n".repeat(500_000));
  expect(indent(json)).toBe(json);
});

test("raw JSON is sent as typed", () => {
  const body = { payload: new RawJson(AWKWARD), delay: undefined, tags: ["a"] };
  expect(stringify(body)).toBe(`{"payload":${AWKWARD},"tags":["a"]}`);
});

test("typed text cannot add fields to the request", () => {
  expect(() => rawJson('{}, "queue": "other"', "Payload")).toThrow("Payload is not valid JSON");
});

test("a number that a float would change is refused, and no other", () => {
  for (const typed of ["19.90", "-12345678901234567.89", "1e-400", "1E400"]) {
    expect(() => keepsDigits(new RawJson(`{"a":[${typed}]}`))).toThrow(`${typed} would arrive as`);
  }
  keepsDigits(new RawJson('[1.0, 0.0, 0.1, 1.5e-07, 1e+22, 12345678901234567890, "19.90", true]'));
});
