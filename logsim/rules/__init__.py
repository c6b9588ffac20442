"""What logsim knows about logs, as tables. Each entry carries its samples, and the top of each file explains it."""
