"""A wrapper that stands between a running claude-mem and its model."""
