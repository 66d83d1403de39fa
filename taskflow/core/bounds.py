"""The limits of size and nesting, in one place. docs/reference.md lists them for users."""

MIB = 1024 * 1024

# What Redis holds itself, and what a payload or a result may be with a blob store.
MAX_VALUE_BYTES = MIB
MAX_LARGE_VALUE_BYTES = 100 * MIB
MAX_REQUEST_BYTES = 16 * MIB
MAX_LARGE_REQUEST_BYTES = MAX_REQUEST_BYTES + MAX_LARGE_VALUE_BYTES
MAX_JSON_DEPTH = 64
MAX_INTEGER_DIGITS = 4000

MAX_BATCH_TASKS = 1000
MAX_WORKFLOW_TASKS = 10_000
MAX_DEPENDENCIES = 10_000
# All the results that one task takes as arguments.
MAX_INPUT_BYTES = 100 * MIB
MAX_PAGE_ITEMS = 1000

MAX_STEPS = 10_000
MAX_SIGNALS = 10_000
MAX_MAP_TASKS = 100_000

MAX_RETRIES = 10_000
MAX_SECONDS = 10 * 366 * 86_400

MAX_ERROR_MESSAGE_CHARS = 2000
MAX_TRACEBACK_CHARS = 16_000
MAX_LOG_LINES = 1000
MAX_LOG_LINE_CHARS = 2000
MAX_PROGRESS_NOTE_CHARS = 500

KEPT_ATTEMPTS = 20
MAX_AUDIT_ACTIONS = 50_000

# After this many lost workers a task runs alone, so that the next crash is certainly its own.
LOSSES_BEFORE_ISOLATION = 2

# A priority whose oldest task has waited this long gets one start in so many.
STARVED_AFTER_SECONDS = 30
STARVED_SHARE = 20

# How long, and how many, finished tasks stay unless a setting says otherwise.
RETENTION_SECONDS = 86_400
RETENTION_MAX = 1_000_000

# What one script may handle, so that none holds Redis for long. Cheap tasks count for less.
SCRIPT_TASKS = 500
SCRIPT_BYTES = 2 * MIB
