import { signal } from "~/lib/signal";

export type Theme = "system" | "light" | "dark";

const STORAGE_KEY = "taskflow.theme";

export const theme = signal((localStorage.getItem(STORAGE_KEY) ?? "system") as Theme);

function apply() {
  document.documentElement.dataset.theme = theme.get();
  localStorage.setItem(STORAGE_KEY, theme.get());
}

apply();
theme.subscribe(apply);
