import {
  Bell,
  CalendarClock,
  Gauge,
  KeyRound,
  Layers,
  LayoutDashboard,
  List,
  type LucideIcon,
  MailWarning,
  ScrollText,
  Server,
  Workflow,
} from "lucide-react";
import type { Role } from "~/api/types";

/** `key`, pressed after `g`, goes to the section. */
export type Section = { label: string; to: string; icon: LucideIcon; key: string; needs?: Role };

export const SECTIONS: Record<string, Section[]> = {
  Work: [
    { label: "Overview", to: "/", icon: LayoutDashboard, key: "o" },
    { label: "Tasks", to: "/ui/tasks", icon: List, key: "t" },
    { label: "Dead letters", to: "/ui/dead", icon: MailWarning, key: "d" },
    { label: "Workflows", to: "/ui/workflows", icon: Workflow, key: "f" },
  ],
  Operate: [
    { label: "Queues", to: "/ui/queues", icon: Layers, key: "q" },
    { label: "Workers", to: "/ui/workers", icon: Server, key: "w" },
    { label: "Schedules", to: "/ui/schedules", icon: CalendarClock, key: "s" },
    { label: "Limits", to: "/ui/limits", icon: Gauge, key: "l" },
    { label: "Alerts", to: "/ui/alerts", icon: Bell, key: "a" },
  ],
  Admin: [
    { label: "API keys", to: "/ui/keys", icon: KeyRound, key: "k", needs: "admin" },
    { label: "Audit log", to: "/ui/audit", icon: ScrollText, key: "u", needs: "admin" },
  ],
};
