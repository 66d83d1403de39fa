/** A POST keeps its `Idempotency-Key` until it is answered, so that sending it again is safe. */

import type { Middleware } from "openapi-fetch";

const sent = new WeakMap<Request, { name: string; isResend: boolean }>();
const answersToResends = new WeakSet<Response>();

export const answersResend = (response: Response) => answersToResends.has(response);

/** FNV-1a, since a body may hold secrets, and a page on plain HTTP has no `crypto.subtle`. */
function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(text)) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0).toString(16);
}

/** The keys are in the tab's storage, which outlasts a reload. */
export const keepingKeys: Middleware = {
  async onRequest({ request, schemaPath }) {
    if (request.method !== "POST" || schemaPath === "/session") return;
    const tenant = request.headers.get("X-Taskflow-Tenant");
    const body = digest(await request.clone().text());
    const name = `taskflow.unanswered ${tenant} ${request.url} ${body}`;
    const earlier = sessionStorage.getItem(name);
    sent.set(request, { name, isResend: earlier !== null });
    // Nor has such a page `randomUUID`.
    const key = earlier ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
    sessionStorage.setItem(name, key);
    request.headers.set("Idempotency-Key", key);
  },
  onResponse({ request, response }) {
    const { name = "", isResend = false } = sent.get(request) ?? {};
    if (isResend) answersToResends.add(response);
    // A 5xx leaves it open what was done, and so does the refusal of a resend.
    if (response.ok || (response.status < 500 && !isResend)) sessionStorage.removeItem(name);
  },
};
