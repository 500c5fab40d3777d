"""What `make demo` and `make stop` run."""
