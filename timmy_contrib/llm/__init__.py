"""Model servers: endpoints, the fallback chain and token counting."""

from .chain import Chain
from .doctor import Finding, diagnose
from .endpoint import Endpoint
from .state import EndpointHealth, reset

__all__ = ["Chain", "Endpoint", "EndpointHealth", "Finding", "diagnose", "reset"]
