import { ChevronLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

type Props = {
  title: string;
  badge?: ReactNode;
  about?: ReactNode;
  parent?: { label: string; to: string };
  actions?: ReactNode;
  children: ReactNode;
};

export function Page({ title, badge, about, parent, actions, children }: Props) {
  return (
    <div className="mx-auto flex max-w-[96rem] flex-col gap-4 p-4 lg:p-6">
      <title>{`${title} · Taskflow`}</title>
      <header className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
        <div className="min-w-0 flex-1 basis-72">
          {parent && (
            <Link
              to={parent.to}
              className="mb-1 -ml-1 flex w-fit items-center text-muted hover:text-ink"
            >
              <ChevronLeft />
              {parent.label}
            </Link>
          )}
          <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
            <h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
            {badge}
          </div>
          {about && <div className="mt-0.5 wrap-anywhere text-muted">{about}</div>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </header>
      {children}
    </div>
  );
}
