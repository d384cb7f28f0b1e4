"""Read the JSON log, sum it up and show the result."""
