"""The built-in stores: memory, ledger and inbox on SQLite or PostgreSQL."""
