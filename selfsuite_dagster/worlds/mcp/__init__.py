"""An MCP server as a world."""
