"""The kinds of memory that can be audited. `choice` tells which one a source is."""
