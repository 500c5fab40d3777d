"""Memory as plain functions on plain data. No Django, Evennia or HTTP client in here."""
