"""Models, states, errors, settings and JSON. Nothing here talks to a server."""
