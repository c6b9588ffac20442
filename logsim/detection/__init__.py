"""What is worked out on request from stored counts. docs/incidents.md explains the detector of change."""
