import { useMutation, useQueryClient } from "@tanstack/react-query";
import { toast } from "~/ui/Toasts";

/** A change to the store. It resolves to what the user is told, and then the page is read again. */
export function useAction<Input = void>(run: (input: Input) => Promise<string | undefined>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: run,
    onSuccess: (message) => message && toast(message),
    onSettled: () => void client.invalidateQueries(),
  });
}
