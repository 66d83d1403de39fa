import { useState } from "react";

export type Pager = ReturnType<typeof usePager>;

/** The way through a list, a cursor at a time. It starts again when `filters` change. */
export function usePager(filters: unknown = null) {
  const scope = JSON.stringify(filters);
  const [state, setState] = useState({ scope, trail: [] as string[] });
  if (state.scope !== scope) setState({ scope, trail: [] });
  const trail = state.scope === scope ? state.trail : [];
  return {
    cursor: trail.at(-1),
    forward: (cursor: string) => setState({ scope, trail: [...trail, cursor] }),
    back: () => setState({ scope, trail: trail.slice(0, -1) }),
  };
}
