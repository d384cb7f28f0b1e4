"""Gate Anthropic's memory tool."""

from writegate.integrations.anthropic.tool import GatedMemoryTool

__all__ = ["GatedMemoryTool"]
