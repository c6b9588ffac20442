"""The tools that `logsim mcp` gives an AI assistant."""
