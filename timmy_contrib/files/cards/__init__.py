"""Character cards. docs/files.md says what becomes of each field."""
