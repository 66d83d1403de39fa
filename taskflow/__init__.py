"""A distributed task queue on Redis."""
