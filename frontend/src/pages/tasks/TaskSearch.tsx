import { useQuery, useQueryClient } from "@tanstack/react-query";
import clsx from "clsx";
import { Search } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import * as queries from "~/api/queries";
import { PRIORITIES, STATUSES, type TaskPage } from "~/api/types";
import type { Params } from "~/lib/paths";
import { complete, lastWord, parseSearch, TIMES } from "~/lib/search";
import { useDraft } from "~/ui/Filters";
import { WAITS } from "./columns";

const MOST_COMPLETIONS = 8;

type Props = { text: Params[string]; onSearch: (filters: Params) => void };

/** On Enter, the filters in it join those of the page, and its text stays. */
export function TaskSearch({ text, onSearch }: Props) {
  const id = useId();
  const [line, setLine] = useDraft(text);
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const [fault, setFault] = useState<string>();
  const known = useKnownValues();
  const completions = isOpen ? complete(line, known).slice(0, MOST_COMPLETIONS) : [];

  function type(next: string) {
    setLine(next);
    setOpen(true);
    setActive(-1);
    setFault(undefined);
  }

  const accept = (word: string) => type(line.slice(0, line.length - lastWord(line).length) + word);

  function search() {
    setOpen(false);
    try {
      const filters = parseSearch(line);
      setLine(filters.q ?? "");
      onSearch(filters);
    } catch (error) {
      setFault((error as Error).message);
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isTab = event.key === "Tab" && !event.shiftKey;
    const chosen = completions[active] ?? (isTab && lastWord(line) ? completions[0] : undefined);
    if (step) {
      setOpen(true);
      setActive(Math.max(-1, Math.min(active + step, completions.length - 1)));
    } else if (chosen && (isTab || event.key === "Enter")) accept(chosen.word);
    else if (event.key === "Escape" && completions.length > 0) setOpen(false);
    else return;
    event.preventDefault();
  }

  return (
    <form
      className="relative min-w-0 flex-1 basis-80"
      onSubmit={(event) => {
        event.preventDefault();
        search();
      }}
    >
      <Search className="pointer-events-none absolute top-2 left-2.5 text-muted" />
      <input
        type="search"
        aria-label="Search tasks"
        aria-autocomplete="list"
        aria-controls={completions.length > 0 ? id : undefined}
        aria-activedescendant={completions[active] && `${id}-${active}`}
        aria-invalid={!!fault}
        placeholder="status:failed meta.customer:acme, or any text"
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        value={line}
        onChange={({ target }) => {
          type(target.value);
          if (!target.value && text) onSearch({ q: "" });
        }}
        onClick={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
        className="control pl-8"
      />
      {fault && (
        <p role="alert" className="mt-1 text-xs text-failed">
          {fault}
        </p>
      )}
      {completions.length > 0 && (
        <div
          id={id}
          role="listbox"
          aria-label="Completions"
          className="absolute inset-x-0 top-9 z-20 rounded-lg border border-edge bg-surface p-1 shadow-float"
        >
          {completions.map(({ word, hint }, n) => (
            <div
              key={word}
              id={`${id}-${n}`}
              role="option"
              aria-selected={n === active}
              tabIndex={-1}
              onMouseDown={(event) => {
                event.preventDefault(); // The box keeps the focus.
                accept(word);
              }}
              className={clsx(
                "flex cursor-pointer items-baseline justify-between gap-4 rounded-md px-2 py-1.5 hover:bg-sunken",
                n === active && "bg-sunken",
              )}
            >
              <span className="max-w-full shrink-0 truncate font-mono text-xs">{word}</span>
              <span className="truncate text-xs text-muted">{hint}</span>
            </div>
          ))}
        </div>
      )}
    </form>
  );
}

/** Labels are known only from the tasks that have been listed lately. */
function useKnownValues(): Record<string, string[]> {
  const pages = useQueryClient().getQueriesData<TaskPage>({ queryKey: ["tasks"] });
  const tasks = pages.flatMap(([, page]) => page?.items ?? []);
  const names = [...queries.useTaskNames(), ...tasks.map(({ name }) => name)];
  const queues = [...(useQuery(queries.queues).data ?? []), ...tasks].map(({ queue }) => queue);
  const limits = useQuery(queries.catalog).data?.map(({ limit, name }) => limit ?? name);
  const known: Record<string, string[]> = {
    ...Object.fromEntries(TIMES.map((name) => [name, ["15m", "1h", "24h", "7d"]])),
    status: STATUSES,
    priority: PRIORITIES,
    waiting_for: Object.keys(WAITS),
    name: names,
    type: names,
    queue: queues,
    limited_by: limits ?? [],
  };
  for (const [key, value] of tasks.flatMap(({ meta }) => Object.entries(meta))) {
    known[`meta.${key}`] = [...(known[`meta.${key}`] ?? []), value];
  }
  return Object.fromEntries(Object.entries(known).map(([name, all]) => [name, [...new Set(all)]]));
}
