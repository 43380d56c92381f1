"""What the worlds of Python tools and of MCP servers share: a policy, a task file and a check."""
