import { useQuery } from "@tanstack/react-query";
import type { ComponentProps } from "react";
import * as queries from "~/api/queries";
import { Input } from "./Field";

/** Suggests the names in the catalogue, and takes any other. */
export function TaskNameInput(props: ComponentProps<typeof Input>) {
  return <Input suggestions={useQuery(queries.catalog).data?.map(({ name }) => name)} {...props} />;
}
