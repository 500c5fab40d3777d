"""Model servers: endpoints, the fallback chain and token counting."""
