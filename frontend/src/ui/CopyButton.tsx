import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { Button } from "./Button";
import { toast } from "./Toasts";

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [copied, setCopied] = useState(false);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      return toast("The browser allows copying only over HTTPS or on localhost.", "failed");
    }
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  return <Button look="quiet" icon={copied ? Check : Copy} label={`Copy ${what}`} onClick={copy} />;
}
