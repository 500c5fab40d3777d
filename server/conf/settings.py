"""The demo game. docs/development.md lists the environment variables that `make demo` reads."""

import os

from server.conf.demo import Demo
from server.conf.thin import *

_demo = Demo.load()

SERVERNAME = "Timmy's Workshop"
SECRET_KEY = _demo.secret_key

TELNET_PORTS = [_demo.ports["telnet"]]
WEBSERVER_PORTS = [(_demo.ports["web"], _demo.ports["inner web"])]
WEBSOCKET_CLIENT_PORT = _demo.ports["websocket"]
AMP_PORT = _demo.ports["amp"]

# Everyone comes from one address, and trying out privacy takes several accounts.
CREATION_THROTTLE_LIMIT = 20

# A CPU reads only tens of tokens a second, so prompts and replies are kept short.
# The thresholds are low, so that a visitor sees a compression within ten turns.
TIMMY = {
    "ENDPOINTS": [_demo.endpoint(os.environ)],
    "COMPRESS_AT": 0.55,
    "SUMMARY_THRESHOLD": 14,
    "RECENT_MESSAGES": 4,
    "SUMMARY_TOKENS": 120,
    "REPLY_TOKENS": 60,
    "RECALL_TOKENS": 600,  # Of a window of 8192; a smaller one gets its share.
    "TOOL_MODULES": ["world.tools"],  # Off until a profile turns them on.
}
