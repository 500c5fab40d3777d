"""Runs inside a test game: evaluates Python for `Game.run` on the reactor thread."""

import ast
import json
import os
import traceback

import evennia
from django.conf import settings
from twisted.internet import protocol, reactor, task
from twisted.protocols.basic import LineOnlyReceiver


def start_plugin_services(service):
    task.LoopingCall(_exit_if_orphaned).start(5, now=False)
    if not evennia.PORTAL_MODE:
        reactor.callWhenRunning(_listen_once_started)


def _exit_if_orphaned():
    """Evennia's processes are daemons, and would outlive a test run that is killed."""
    try:
        os.kill(settings.TEST_RUNNER_PID, 0)
    except ProcessLookupError:
        os._exit(1)


def _listen_once_started():
    if not evennia.SESSION_HANDLER.portal_start_time:  # Set after the last start-up hook.
        reactor.callLater(0.05, _listen_once_started)
        return
    path = os.path.join(settings.GAME_DIR, f"{os.getpid()}.sock")
    reactor.listenUNIX(path, protocol.Factory.forProtocol(Probe), mode=0o600)


class Probe(LineOnlyReceiver):
    MAX_LENGTH = 2**28

    def lineReceived(self, line):
        try:
            answer = json.dumps({"value": _evaluate(**json.loads(line))}, default=str)
        except Exception:
            answer = json.dumps({"error": traceback.format_exc()})
        self.sendLine(answer.encode())


def _evaluate(code, variables):
    names = {
        "evennia": evennia,
        "settings": settings,
        "obj": lambda number: evennia.ObjectDB.objects.get(id=number),
        **variables,
    }
    module = ast.parse(code)
    last = module.body.pop().value if isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, "<probe>", "exec"), names)
    return eval(compile(ast.Expression(last), "<probe>", "eval"), names) if last else None
