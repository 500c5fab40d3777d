"""Finding file paths in speech and in the output of tools."""

import re

from .sentences import scanned

MAX_PATH_CHARS = 200


def _any_of(names: str) -> str:
    return "(?:" + "|".join(names.split()) + ")"


_EXTENSION = _any_of(
    "py pyi pyx ipynb js mjs cjs jsx ts tsx vue svelte html? css scss sass less jsonl? ya?ml toml"
    " ini cfg conf env lock xml csv tsv txt md rst tex pdf docx? xlsx? pptx? log sql sqlite3? db3?"
    " c h cc cpp hpp cs java kt kts scala go mod rs rb erb php pl lua swift dart exs? erl hs clj"
    " jl sh bash zsh ps1 bat exe dll jar whl zip tar t?gz bz2 xz png jpe?g gif svg ico webp mp[34]"
    " wav ogg proto graphql tf gradle cmake properties pem crt parquet pkl npy onnx gguf bin dat"
    " bak tmp patch diff po ev j2 jinja2? csproj sln plist"
)
_BARE_NAME = _any_of("Makefile Dockerfile Jenkinsfile Gemfile Procfile Vagrantfile Pipfile")
_DOT_FILE = r"\.(?:env(?:\.\w+)?|\w+(?:rc|ignore|config|attributes|profile)|htaccess|profile)"
_ROOT = _any_of("etc usr var home tmp opt srv mnt bin lib proc root app data media Users Volumes")
_FOLDER = _any_of(r"src lib tests docs scripts config static templates node_modules \.\w+")

_PATH = re.compile(
    rf"(?:.*[/\\])?(?:[\w.+@-]*[\w+]\.(?i:{_EXTENSION})|{_BARE_NAME}|{_DOT_FILE})"
    rf"|(?:~|\.\.?|/{_ROOT}|{_FOLDER})/[\w.].*"
    r"|[A-Za-z]:[/\\]\w.*"
    r"|.*\w\w[/\\][\w.-]*\w\w\.[a-z]{2,10}"
    r"|(?:[\w.-]{2,}/)+"
)
_LOOKALIKE = re.compile(
    r".*://.*|www\..*|[^/\\]+@.*|[\w.-]+\.(?:com|org|net|io|dev|edu|gov)/.*"
    r"|(?:self|this|console|process|math|np|logger|logging|response|request|res|req)\.(?:log|env"
    r"|json|db|html|txt|lock|c|h)"
    r"|(?:node|vue|next|nuxt|react|three|express|angular|ember|d3|chart|nest|backbone)\.js"
    r"|llama\.cpp|[\d./\\]+|[a-z]\.c\.?|b\.c|d\.c",
    re.IGNORECASE,
)
# Unquoted, a space can only be in a folder's name. Slashes are common in prose, so after one the
# name has to go on with a capital or a digit.
_SPACED_FOLDERS = (
    r"[A-Za-z]:\\(?:(?:[\w.+-]{1,60}|[\w+-]{1,60}(?: [\w()+-]{1,60}){1,3})\\){1,20}"
    r"|~?/(?:(?:[\w.+-]{1,60}|[\w+-]{1,60}(?: [A-Z0-9][\w+-]{0,60}){1,3})/){1,20}"
)
_QUOTED_OR_BARE = re.compile(
    r"""["'`]((?:[A-Za-z]:\\|~?/)[^"'`\n]{1,190}\.\w{1,5})["'`]"""
    rf"|((?:{_SPACED_FOLDERS})?[A-Za-z0-9_\u00c0-\u024f\u0400-\u04ff~./\\:@+-]+)(\(?)"
)
_POSITION = re.compile(r"::.*|:\d.*")


def find_paths(text: str) -> list[str]:
    found = []
    for quoted, bare, called in _QUOTED_OR_BARE.findall(scanned(text)):
        if bare.isalpha() and not bare.endswith("file"):
            continue  # a plain word, as nearly all are
        # "data.json()" is a call.
        if len(bare) > MAX_PATH_CHARS or (called and "/" not in bare):
            continue
        path = quoted or _POSITION.sub("", bare).rpartition("...")[2].rstrip(".:-").lstrip("-+:")
        if _PATH.fullmatch(path) and not _LOOKALIKE.fullmatch(path):
            found.append(path)
    return list(dict.fromkeys(found))
