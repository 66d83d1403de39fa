"""A router per resource. `taskflow.api.app` lists them."""
