"""Memory as plain functions on plain data. Nothing here imports Django, Evennia or an HTTP client."""
