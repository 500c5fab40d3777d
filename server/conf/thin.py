"""Settings for a game that is Evennia's defaults plus Timmy, listening on loopback only.

`evennia --init` copies some forty stub modules into a game. This points past them instead.
"""

from evennia import settings_default as defaults
from evennia.settings_default import *  # noqa: F403

INSTALLED_APPS = [*defaults.INSTALLED_APPS, "timmy_contrib"]
CMDSET_CHARACTER = "world.cmdsets.CharacterCmdSet"
ROOT_URLCONF = "server.conf.urls"

LOOPBACK = "127.0.0.1"
SERVER_HOSTNAME = AMP_HOST = WEBSOCKET_CLIENT_INTERFACE = LOOPBACK
TELNET_INTERFACES = [LOOPBACK]
WEBSERVER_INTERFACES = [LOOPBACK]
ALLOWED_HOSTS = [LOOPBACK, "localhost"]

BASE_ACCOUNT_TYPECLASS = "evennia.accounts.accounts.DefaultAccount"
BASE_GUEST_TYPECLASS = "evennia.accounts.accounts.DefaultGuest"
BASE_OBJECT_TYPECLASS = "evennia.objects.objects.DefaultObject"
BASE_CHARACTER_TYPECLASS = "evennia.objects.objects.DefaultCharacter"
BASE_ROOM_TYPECLASS = "evennia.objects.objects.DefaultRoom"
BASE_EXIT_TYPECLASS = "evennia.objects.objects.DefaultExit"
BASE_CHANNEL_TYPECLASS = "evennia.comms.comms.DefaultChannel"
BASE_SCRIPT_TYPECLASS = "evennia.scripts.scripts.DefaultScript"

CMDSET_ACCOUNT = "evennia.commands.default.cmdset_account.AccountCmdSet"
CMDSET_SESSION = "evennia.commands.default.cmdset_session.SessionCmdSet"
CMDSET_UNLOGGEDIN = "evennia.commands.default.cmdset_unloggedin.UnloggedinCmdSet"

CONNECTION_SCREEN_MODULE = "evennia.game_template.server.conf.connection_screens"
WEB_PLUGINS_MODULE = "evennia.game_template.server.conf.web_plugins"
MSSP_META_MODULE = "evennia.game_template.server.conf.mssp"
AT_SERVER_STARTSTOP_MODULE = "evennia.game_template.server.conf.at_server_startstop"
AT_INITIAL_SETUP_HOOK_MODULE = ""


def _evennias_own(modules: list[str]) -> list[str]:
    return [module for module in modules if module.startswith("evennia.")]


LOCK_FUNC_MODULES = _evennias_own(defaults.LOCK_FUNC_MODULES)
INPUT_FUNC_MODULES = _evennias_own(defaults.INPUT_FUNC_MODULES)
FUNCPARSER_OUTGOING_MESSAGES_MODULES = _evennias_own(defaults.FUNCPARSER_OUTGOING_MESSAGES_MODULES)
FUNCPARSER_PROTOTYPE_PARSING_MODULES = _evennias_own(defaults.FUNCPARSER_PROTOTYPE_PARSING_MODULES)
SERVER_SERVICES_PLUGIN_MODULES: list[str] = []
PORTAL_SERVICES_PLUGIN_MODULES: list[str] = []
PROTOTYPE_MODULES: list[str] = []
FILE_HELP_ENTRY_MODULES: list[str] = []
STATICFILES_DIRS: list[str] = []
