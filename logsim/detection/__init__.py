"""What is worked out on request from stored counts. docs/changes.md explains the detector of change."""
