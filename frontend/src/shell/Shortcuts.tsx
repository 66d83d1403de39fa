import { useEffect, useEffectEvent, useRef } from "react";
import { useNavigate } from "react-router";
import { paused } from "~/api/live";
import { useRoles } from "~/api/session";
import { paths } from "~/lib/paths";
import { Dialog } from "~/ui/Dialog";
import { SECTIONS } from "./sections";

function useSections() {
  const allows = useRoles();
  return Object.values(SECTIONS)
    .flat()
    .filter(({ needs }) => allows(needs ?? "viewer"));
}

export function useShortcuts(showHelp: () => void) {
  const navigate = useNavigate();
  const sections = useSections();
  const previous = useRef("");
  const actions: Record<string, () => void> = {
    "/": () => document.getElementById("search")?.focus(),
    "?": showHelp,
    n: () => navigate(paths.submit()),
    p: () => paused.set(!paused.get()),
    j: () => focusRow(1),
    k: () => focusRow(-1),
    ...Object.fromEntries(sections.map(({ key, to }) => [`g${key}`, () => navigate(to)])),
  };

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const typing = (event.target as Element).closest(
      "input:not([type=checkbox]), textarea, select, dialog",
    );
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const keys = previous.current === "g" ? `g${event.key}` : event.key;
    previous.current = keys;
    if (!actions[keys]) return;
    event.preventDefault();
    actions[keys]();
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}

function focusRow(step: number) {
  const links = [...document.querySelectorAll<HTMLElement>("tbody a.stretched")];
  const current = links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
  links[Math.max(current + step, 0)]?.focus();
}

export function Key({ children }: { children: string }) {
  return (
    <kbd className="inline-flex h-5 min-w-5 items-center justify-center rounded border border-edge bg-surface px-1 font-sans text-xs text-muted">
      {children}
    </kbd>
  );
}

export function ShortcutsDialog({ onClose }: { onClose: () => void }) {
  const shortcuts: [meaning: string, ...keys: string[]][] = [
    ["Find a task", "/"],
    ["Submit a task", "n"],
    ["Pause updates", "p"],
    ["Next row", "j"],
    ["Previous row", "k"],
    ...useSections().map(({ label, key }): [string, string, string] => [label, "g", key]),
  ];
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="gap-8 sm:columns-2">
        {shortcuts.map(([meaning, ...keys]) => (
          <div key={meaning} className="flex break-inside-avoid justify-between py-1">
            <dt>{meaning}</dt>
            <dd className="flex gap-1">
              {keys.map((key) => (
                <Key key={key}>{key}</Key>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
