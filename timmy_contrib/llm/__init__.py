"""Model servers: endpoints, falling back between them, and token counting."""

from .doctor import Finding, check_now, diagnose
from .endpoint import Endpoint
from .fallback import FallbackClient
from .state import EndpointHealth, reset

__all__ = [
    "Endpoint",
    "EndpointHealth",
    "FallbackClient",
    "Finding",
    "check_now",
    "diagnose",
    "reset",
]
