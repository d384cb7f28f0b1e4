"""Judge an existing memory with a chain, and mend it."""
