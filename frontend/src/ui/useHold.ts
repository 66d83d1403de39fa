import { type FocusEvent, type PointerEvent, useState } from "react";

/** A list that is being pointed at or walked with the keyboard must not move. */
export function useHold() {
  const [pointed, setPointed] = useState(false);
  const [focused, setFocused] = useState(false);
  const inRows = (target: EventTarget) => (target as Element).closest("tbody") !== null;
  return {
    held: pointed || focused,
    release() {
      setPointed(false);
      setFocused(false);
    },
    watch: {
      onPointerMove: ({ pointerType, target }: PointerEvent) =>
        setPointed(pointerType === "mouse" && inRows(target)),
      onPointerLeave: () => setPointed(false),
      onFocus: ({ target }: FocusEvent) =>
        setFocused(inRows(target) && target.matches(":focus-visible")),
      onBlur: () => setFocused(false),
    },
  };
}
