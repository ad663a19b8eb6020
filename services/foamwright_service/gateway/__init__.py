"""The HTTP API, and all that happens between a request and a worker."""
