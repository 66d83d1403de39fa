"""The PostgreSQL archive of finished tasks and the audit log.

Only `database` imports psycopg, so the rest loads without the `postgres` extra.
"""
