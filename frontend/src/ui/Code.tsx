import clsx from "clsx";
import { type ReactNode, useMemo, useState } from "react";
import { count } from "~/lib/format";
import { indent, tokens } from "~/lib/json";
import { Card } from "./Card";
import { CopyButton } from "./CopyButton";

const PREVIEW_CHARS = 20_000;

export function CodeBlock({ className, children }: { className?: string; children: ReactNode }) {
  return (
    <pre
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
      tabIndex={0}
      className={clsx(
        "max-h-96 overflow-auto px-4 py-3 text-xs/5 wrap-anywhere whitespace-pre-wrap -outline-offset-2",
        className,
      )}
    >
      {children}
    </pre>
  );
}

/** `json` is text, so that numbers are shown to their last digit. */
export function Json({ json }: { json: string }) {
  const text = useMemo(() => indent(json), [json]);
  const [whole, setWhole] = useState(false);
  if (text.length <= PREVIEW_CHARS) return <CodeBlock>{highlight(text)}</CodeBlock>;
  return (
    <>
      <CodeBlock>{whole ? text : `${text.slice(0, PREVIEW_CHARS)}…`}</CodeBlock>
      {!whole && (
        <button
          type="button"
          onClick={() => setWhole(true)}
          className="w-full border-t py-2 text-xs text-soft hover:bg-sunken"
        >
          Show all {count(text.length)} characters
        </button>
      )}
    </>
  );
}

export function JsonCard({ title, json }: { title: string; json: string }) {
  return (
    <Card title={title} aside={<CopyButton text={json} what={`the ${title.toLowerCase()}`} />}>
      <Json json={json} />
    </Card>
  );
}

function highlight(text: string): ReactNode[] {
  const parts: ReactNode[] = [];
  let end = 0;
  for (const { 0: token, index } of tokens(text)) {
    parts.push(text.slice(end, index));
    end = index + token.length;
    const quiet = text[end] === ":" || "{}[],:".includes(token);
    parts.push(
      <span key={index} className={quiet ? "text-muted" : token[0] === '"' ? "" : "text-running"}>
        {token}
      </span>,
    );
  }
  return parts;
}

/** A Python traceback, with the code and the exception stronger than the file names. */
export function Traceback({ text }: { text: string }) {
  const classOf = (line: string) => {
    if (/^(\s+File "|Traceback |\s+[~^]+$|During handling|The above)/.test(line))
      return "text-muted";
    return /^\S/.test(line) ? "text-failed" : "";
  };
  return (
    <div className="relative rounded-md border bg-sunken">
      <CodeBlock className="pr-10 max-sm:whitespace-pre">
        {[...text.trimEnd().matchAll(/.*\n?/g)].map(({ 0: line, index }) => (
          <span key={index} className={classOf(line.trimEnd())}>
            {line}
          </span>
        ))}
      </CodeBlock>
      <div className="absolute top-1.5 right-1.5 rounded-md bg-sunken">
        <CopyButton text={text} what="the traceback" />
      </div>
    </div>
  );
}
