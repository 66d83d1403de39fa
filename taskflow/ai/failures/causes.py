"""The causes that rules can tell apart, and the advice for each."""

from dataclasses import dataclass

from taskflow.ai.answers import Category


@dataclass(frozen=True, slots=True)
class Cause:
    category: Category
    # Seconds to wait before a retry, or None when a retry alone cannot help.
    delay: float | None
    summary: str
    recommendation: str
    prevention: str


SLOW_CALL = Cause(
    "timeout",
    30,
    "A call that the task made took too long",
    "Check the latency of what it calls, then retry.",
    "Set the client's timeout from that service's slowest normal answers, and keep retries on.",
)
OVERRUN = Cause(
    "timeout",
    60,
    "The task ran past its own timeout",
    "Find the slow step in its logs. If the work is simply large, raise the task's timeout.",
    "Split long work into smaller tasks, or into steps that a retry can skip.",
)
NETWORK = Cause(
    "network",
    15,
    "A connection could not be made, or broke off",
    "Check that the host is up and that workers can resolve and reach it, then retry.",
    "Give the task enough retries and backoff to outlast a restart of that host.",
)
CERTIFICATE = Cause(
    "network",
    None,
    "The TLS handshake was refused, and will be until a certificate or setting changes",
    "Renew or correct the certificate, or add its authority to the workers' trust store.",
    "Alert on certificates before they expire.",
)
RATE_LIMIT = Cause(
    "rate_limit",
    60,
    "A service throttled the task's requests",
    "Wait for the service's window to pass, then retry.",
    'Give the task a rate, such as rate="100/m", and raise RetryAfter when told to wait.',
)
QUOTA = Cause(
    "rate_limit",
    None,
    "An account has used up its quota or credit",
    "Raise the quota or add credit, then retry.",
    "Alert on usage before the quota runs out.",
)
CREDENTIALS = Cause(
    "auth",
    None,
    "The task's credentials are missing, wrong or expired",
    "Replace the credentials on the workers, then retry.",
    "Check credentials in an on_startup hook, and renew them before they expire.",
)
PERMISSION = Cause(
    "auth",
    None,
    "The task lacks permission for what it tried",
    "Grant the access to the account that workers use, then retry.",
    "Test with the permissions that production has.",
)
FENCED = Cause(
    "auth",
    None,
    "Taskflow keeps tasks away from that address or path",
    "Correct the payload. If it is right, change the setting that the message names on the "
    "workers, then retry.",
    "List private hosts in TASKFLOW_HTTP_ALLOW, and keep input files below TASKFLOW_FILE_ROOT.",
)
BAD_INPUT = Cause(
    "validation",
    None,
    "The task's input, or data made from it, was refused",
    "Correct the payload or the data that it points to, then retry.",
    "Put the constraint in the handler's annotations, so that submissions are checked, and "
    "raise PermanentError for the rest.",
)
CONFLICT = Cause(
    "validation",
    None,
    "The data conflicts with what is already stored",
    "See whether an earlier attempt or a duplicate task did the work. If not, correct the data.",
    "Make the write idempotent, such as with an upsert, and submit with a unique_key.",
)
MISSING = Cause(
    "not_found",
    None,
    "Something that the task refers to does not exist",
    "Create it, or correct the id, path or URL, then retry.",
    "Submit only once the thing is stored: after the commit, or with depends_on.",
)
HANDLES = Cause(
    "resource",
    30,
    "Connections, file handles, threads or buffers ran out",
    "Retry once the load has eased. If it recurs, look for a leak.",
    "Close what the handler opens, and give the task a concurrency limit that fits the pool.",
)
MEMORY = Cause(
    "resource",
    None,
    "Memory ran out",
    "Make the input smaller or provide more memory, then retry.",
    "Stream or chunk large inputs, and limit how many of these tasks run at once.",
)
DISK = Cause(
    "resource",
    None,
    "Storage is full or cannot be written",
    "Free or add space, then retry.",
    "Remove temporary files when the handler ends, and alert on disk use.",
)
CRASH = Cause(
    "resource",
    30,
    "The worker died or went silent while running the task",
    "Look in the worker's and the kernel's logs for an out-of-memory kill or a native crash.",
    'Run it with isolation="process", and leave workers enough memory.',
)
OUTAGE = Cause(
    "dependency",
    60,
    "A service or database reported a fault of its own",
    "Check that service's status, and retry once it has recovered.",
    "Let the backoff span a typical outage, and pause the queue during a long one.",
)
CONTENTION = Cause(
    "dependency",
    5,
    "The database gave way to a competing transaction or lock",
    "Retry: the competing work has probably ended.",
    "Keep transactions short, lock in one order, or run one task at a time for each key.",
)
BUG = Cause(
    "bug",
    None,
    "The handler's code has a fault",
    "Fix the line in the traceback, deploy, then retry.",
    "Keep this payload as a test case, and run a type checker on the handler.",
)
DEPLOYMENT = Cause(
    "bug",
    None,
    "The deployed code does not match its packages, settings or database schema",
    "Install the package, add the setting or run the migration, then retry.",
    "Pin dependencies, migrate before deploying, and check settings in an on_startup hook.",
)
GIVEN_UP = Cause(
    "unknown",
    None,
    "The handler declared the failure permanent",
    "Do what its message asks, then retry.",
    "Check for this condition before submitting.",
)
UNKNOWN = Cause(
    "unknown",
    None,
    "No rule knows this error",
    "Read the traceback and the task's logs.",
    "Raise a more specific exception, with the original as its cause.",
)
