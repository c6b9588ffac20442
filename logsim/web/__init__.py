"""The Prometheus collector, the HTTP server and the page."""
