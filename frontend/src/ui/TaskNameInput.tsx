import { useQuery } from "@tanstack/react-query";
import { type ComponentProps, useId } from "react";
import * as queries from "~/api/queries";
import { Input, Options } from "./Field";

/** Suggests the names in the catalogue, and takes any other. */
export function TaskNameInput(props: ComponentProps<typeof Input>) {
  const id = useId();
  const names = useQuery(queries.catalog).data?.map(({ name }) => name) ?? [];
  return (
    <>
      <Input list={id} {...props} />
      <datalist id={id}>
        <Options choices={names} />
      </datalist>
    </>
  );
}
