import { useSyncExternalStore } from "react";

/** A value that lives outside React, and that components can watch. */
export function signal<T>(value: T) {
  const listeners = new Set<() => void>();
  const get = () => value;
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get,
    subscribe,
    set(next: T) {
      value = next;
      for (const listener of listeners) listener();
    },
  };
}

export function useSignal<T>(source: ReturnType<typeof signal<T>>): T {
  return useSyncExternalStore(source.subscribe, source.get);
}
