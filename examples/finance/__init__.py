"""A small personal-finance service whose slow work runs on Taskflow."""
