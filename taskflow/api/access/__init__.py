"""Access control. `gate` stands before every route, and applies the table in `policy`."""
