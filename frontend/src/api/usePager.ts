import { useLocation, useSearchParams } from "react-router";

export type Pager = ReturnType<typeof usePager>;

/**
 * The way through a list, a cursor at a time. The cursor is in the address, and the earlier ones are
 * in the browser's history. A change through `useUrlFilters` drops them all.
 */
export function usePager() {
  const [search, setSearch] = useSearchParams();
  const { state } = useLocation();
  const trail: string[] = state?.trail ?? [];

  function turnTo(cursors: string[], replace: boolean) {
    const next = new URLSearchParams(search);
    const cursor = cursors.at(-1);
    if (cursor) next.set("cursor", cursor);
    else next.delete("cursor");
    setSearch(next, { replace, state: { trail: cursors.slice(0, -1) } });
  }

  const cursor = search.get("cursor") || undefined;
  return {
    cursor,
    forward: (next: string) => turnTo([...trail, ...(cursor ? [cursor] : []), next], false),
    /** To the first page, from a shared address. */
    back() {
      // A list stays until the next page is drawn. If it empties then, the user must not be brought back.
      const isShown = new URLSearchParams(window.location.search).get("cursor") === cursor;
      if (isShown) turnTo(trail, true);
    },
  };
}
