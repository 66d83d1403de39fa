import type { ComponentProps } from "react";
import { useTaskNames } from "~/api/queries";
import { Input } from "./Field";

/** Suggests the names in the catalogue, and takes any other. */
export function TaskNameInput(props: ComponentProps<typeof Input>) {
  return <Input suggestions={useTaskNames()} {...props} />;
}
