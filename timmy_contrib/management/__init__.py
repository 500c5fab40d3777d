"""`evennia timmy`, for the shell. docs/staff.md describes it."""
