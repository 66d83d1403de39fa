import { queryOptions } from "@tanstack/react-query";
import type { Role } from "./types";
export const session = queryOptions({
  queryKey: ["session"],
  queryFn: async (): Promise<{ role: Role } | null> => ({ role: "admin" }),
});
export const useRoles = () => (_: Role) => true;
export const useRole = (_: Role) => true;
