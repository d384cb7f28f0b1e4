"""The parts of `writegate mcp`. They have no public names."""
