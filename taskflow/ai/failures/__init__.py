"""Why a task failed, and whether a retry can help."""
