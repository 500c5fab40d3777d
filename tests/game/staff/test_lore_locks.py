"""Whatever looks like a lock or a filter keeps its entry shut, however it is written."""

import json
import random
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from tests.support.cards import as_json, as_png, versioned
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.memory import lore
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import Lore

OPEN, SECRET = "Eels swim below.", "Brandy lies hidden."
LABELS = ("GM only", "secret", "visibility: gm", "only for smugglers", "Spoilers", "lock: crew")


def attempt(dice):
    """A lock as a builder might write it, among other marks and words."""
    lock = dice.choice(("lock", "Lock", "LOCKS", "locked", "lokc", "read_lock", "access", ""))
    lock += dice.choice((": ", ":", " = ", " ", "：", " - ", ":: "))
    lock += dice.choice(("tag(crew)", "perm(Builder) or id(3)", "not attr(spy)", "read:tag(crew)"))
    others = ("pinned", "keywords: gold", "aliases: a, b", "GM only", "see Ulf", "pinned: no")
    if dice.random() < 0.15:
        return dice.choice(LABELS)
    parts = [lock, *dice.sample(others, dice.randrange(3))]
    dice.shuffle(parts)
    return dice.choice((", ", "; ", " ", " | ", ". ", "\n", "，")).join(parts)


def note(dice):
    comment = dice.choice(("<!-- {} -->", "<!--{}-->", "%% {} %%", "<!--- {} --->", "<!— {} —>"))
    layout = dice.choice(
        (
            "{open}\n\n{secret} {comment}",
            "{open}\n\n# Cellar {comment}\n\nDamp.\n\n## Kegs\n\n{secret}",
            "{open}\n\n# Cellar\n\n{comment}\n\nDamp.\n\n{secret}",
            "{open}\n\n{comment}\n# Cellar\n\nDamp.\n\n{secret}",
            "{open}\n\n- Cellar {comment}\n\n  - {secret}",
            "{open}\n\nIn the cellar: {comment}\n\n- {secret}",
            "{open}\n\n| What |\n|-|\n| {secret} {comment} |",
            "{comment}\n\n# Cellar\n\n{secret}",
            "---\ntitle: Cellar\n{marks}\n---\n{secret}",
            "---\ntimmy:\n  pinned: no\n  {marks}\n---\n{secret}",
        )
    )
    marks = attempt(dice)
    return layout.format(open=OPEN, secret=SECRET, comment=comment.format(marks), marks=marks)


def lorebook(dice):
    field = dice.choice(
        (
            {dice.choice(("locks", "Locked", "lockstring", "read_lock", "lokc")): "tag(crew)"},
            {"locks": ["tag(crew)"]},
            {"locks": {"read": "smugglers"}},
            {dice.choice(("gmOnly", "gm_only", "secret", "isPrivate", "hidden")): True},
            {"visibility": "gm"},
            {"comment": "GM only, lock: tag(crew)"},
            {"keys": ["gold", "lock: tag(crew)"]},
            {"characterFilter": {"isExclude": False, "names": ["Marta"], "tags": []}},
            {"character_filter": {"isExclude": True, "names": ["timmy"]}},
            {"characterFilter": {"isExclude": True, "names": [], "tags": ["17"]}},
            {"characterFilter": {"only": "Marta"}},
            {"playerFilter": ["Ana"]},
        )
    )
    field = dice.choice((field, {"extensions": field}, {"extensions": {"timmy": field}}))
    text = dice.choice(("@@lock tag(crew)\n{}", "{{{{// lock: tag(crew)}}}}{}")).format(SECRET)
    secret = {"content": SECRET, **field} if dice.random() < 0.85 else {"content": text}
    book = {"entries": [{"content": OPEN}, secret]}
    if dice.random() < 0.1:
        book = {"lock": "tag(crew)", "entries": [{"content": SECRET}]}
    return json.dumps(dice.choice((book, versioned(character_book=book))))


def locks_of(owner):
    entries = (row.entry() for row in lore.stored(owner).current())
    return {entry.text.split("\n")[-1].removeprefix("What: "): entry.lock for entry in entries}


@pytest.fixture
def path(shell):
    return Path(settings.GAME_DIR, "cellar")


@pytest.mark.parametrize(("make", "times"), [(note, 600), (lorebook, 200)])
def test_a_secret_is_locked_left_out_or_refused(npc, shell, path, make, times):
    dice, refused = random.Random(21), 0
    for _ in range(times):
        path.write_text(text := make(dice), "utf-8")
        try:
            report = shell("lore", "Timmy", path, "--dry-run")
        except CommandError:
            refused += 1
            continue
        assert all("lock: " in row for row in report.split("\n") if SECRET in row), text
        assert SECRET in report or "left out" in report, text
        assert "false()" not in report or "seems to limit who is told" in report, text
    assert 0 < refused < times


@pytest.mark.parametrize(
    "text",
    [
        "{secret} lock: tag(crew)",
        "{secret} [lock:: tag(crew)]",
        "{secret} <!- lock: tag(crew) ->",
        "{secret} <% lock: tag(crew) %>",
        "{secret}\n\n[//]: # (lock: tag(crew))",
        '+++\nlock = "tag(crew)"\n+++\n\n{secret}',
        "---\nlock: #crew\n---\n{secret}",
        "---\nlock: tag(crew)\nlock:\n---\n{secret}",
        "---\nlock: tag(crew)\nlock: all()\n---\n{secret}",
    ],
)
def test_a_lock_where_it_would_not_work_is_refused(npc, shell, path, text):
    path.write_text(text.format(secret=SECRET))
    assert "looks like a lock" in shell.refusal("lore", "Timmy", path)


@pytest.mark.parametrize(
    "text", ["{} #spoiler", "#npc #gm-only\n\n{}", "> [!secret]\n> {}", "---\ntags: [gm]\n---\n{}"]
)
def test_tags_and_callouts_keep_a_secret(npc, shell, path, text):
    path.write_text(text.format(SECRET))
    assert "seems to limit who is told" in shell("lore", "Timmy", path)
    assert locks_of(memory_of(npc)) == {SECRET: "false()"}


HARMLESS = (
    "---\nlock:\nsecret: false\ntags: [secret-society]\n---\n"
    f"{OPEN} <!-- draw the secret door, and its lock --> <!-- keywords: key, lock, secret -->\n\n"
    "The lock: brass. Builders use perm(Builder). %% see the item(s) above %%"
)


def test_talk_of_locks_and_secrets_shuts_nothing(npc, shell, path):
    path.write_text(HARMLESS)
    shell("lore", "Timmy", path)
    assert list(locks_of(memory_of(npc)).values()) == ["", ""]


def test_a_character_filter_admits_whom_it_names(npc, make_npc, shell, path):
    only = {"isExclude": False, "names": ["old_marta"], "tags": []}
    path.write_text(json.dumps({"entries": [{"content": SECRET, "characterFilter": only}]}))
    marta = make_npc("Old Marta")
    for owner in (["Timmy"], ["--book", "town"]):
        assert "filter that is not met, left out: 1" in shell("lore", *owner, path)
    shell("lore", "Old Marta", path)
    assert locks_of(memory_of(marta)) == {SECRET: ""}
    assert not (locks_of(memory_of(npc)) or locks_of("town"))


@pytest.mark.parametrize(
    "field", [{"locks": "tag(crew)"}, {"extensions": {"timmy": {"lock": "x"}}}]
)
def test_a_lock_on_a_whole_card_is_refused(npc, shell, path, field):
    path.write_bytes(as_json(versioned(**field)))
    assert "works only on an entry" in shell.refusal("card", "Timmy", path)


def test_marks_in_the_game_and_in_an_exported_file(npc, shell, builder, tmp_path):
    row = lore.add(memory_of(npc), SECRET)
    shell("export-files", "Timmy", tmp_path)
    exported = (tmp_path / "LORE.md").read_text()
    for marks in ("pinned, lock: tag(crew)", "keywords: gold, lock: tag(crew)"):
        assert "looks like a lock" in builder.do(f"timmy/lore/mark = {row.pk} {marks}")
        (tmp_path / "LORE.md").write_text(f"{exported}- New. <!-- {marks} -->\n")
        assert "looks like a lock" in shell.refusal("lore", "Timmy", tmp_path / "LORE.md")


def test_an_export_with_a_lock_among_its_keywords_is_shut(npc, make_npc, shell, path):
    lore.sync("town", [LoreEntry(text=SECRET, keywords=("gold", "KEY"))], source="town.md")
    lore.add(memory_of(npc), LoreEntry(text=SECRET, keywords=("KEY",)))
    npc.db.lore_books = ["town"]
    shell("export", npc.pk, path)
    path.write_text(path.read_text().replace("KEY", "lock: tag(crew)").replace("town", "city"))
    twin = make_npc("Tock")
    assert "until its lock is mended: 2" in shell("import", twin.pk, path)
    assert locks_of(memory_of(twin)) == locks_of("city") == {SECRET: "false()"}


class Upgrade:
    """Lore as it was stored when such locks were passed over, and the migration that shuts it."""

    def __init__(self):
        state = MigrationLoader(connection).project_state(("timmy_contrib", "0013_disguise"))
        self.apps = state.apps
        self.rows = self.apps.get_model("timmy_contrib", "Fact").objects
        # Not entered, which SQLite refuses in the transaction that takes the table away again.
        editor = connection.schema_editor()
        editor.deferred_sql = []
        statement, parameters = editor.table_sql(self.rows.model)
        editor.execute(statement, parameters or None)

    def clear(self):
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {self.rows.model._meta.db_table}")

    def store(self, text, source="cellar", **marks):
        read = {**vars(LoreEntry(text=text, subject="cellar")), "keywords": [], **marks}
        fields = {name: value for name, value in read.items() if name != "subject"}
        self.rows.create(
            kind="lore", book="town", topic="cellar", source=source, as_read=read, **fields
        )

    def run(self):
        migration = import_module("timmy_contrib.migrations.0014_shut_missed_locks")
        migration.shut_missed_locks(self.apps, SimpleNamespace(connection=connection))
        return dict(self.rows.values_list("text", "lock"))


@pytest.fixture
def upgrade(db):
    return Upgrade()


@pytest.mark.parametrize("make", [note, lorebook])
def test_an_upgrade_shuts_what_was_read_open(upgrade, shell, path, make):
    dice = random.Random(14)
    for _ in range(300):
        path.write_text(text := make(dice), "utf-8")
        try:
            if "false()" not in shell("lore", "--book", "x", path, "--dry-run") and make is note:
                continue  # Its lock is sound.
        except CommandError as error:
            if "looks like a lock" not in str(error) and make is note:
                continue  # It was always refused.
        upgrade.clear()
        upgrade.store(SECRET)
        assert upgrade.run()[SECRET] == "false()", text


def test_an_upgrade_leaves_open_lore_open_and_a_mended_file_gives_its_lock(
    upgrade, shell, path, capsys
):
    path.write_text(
        f"{OPEN}\n\n{SECRET} <!-- pinned, lock: tag(crew) -->\n\nRats. <!-- lock: id(1) -->"
    )
    path.with_name("other.md").write_text(HARMLESS)
    for text, marks in ((OPEN, {}), (SECRET, {}), ("Rats.", {"lock": "id(1)"})):
        upgrade.store(text, **marks)
    upgrade.store(harmless := "The lock: brass. Builders use perm(Builder).", "other.md")
    assert upgrade.run() == {OPEN: "", SECRET: "false()", "Rats.": "id(1)", harmless: ""}
    assert SECRET in (printed := capsys.readouterr().out) and OPEN not in printed
    for row in upgrade.rows.values("book", "text", "topic", "lock", "source", "as_read"):
        Lore.objects.create(subject=row.pop("topic"), **row)
    path.write_text(path.read_text().replace("pinned,", "pinned;"))
    shell("lore", "--book", "town", path)
    assert locks_of("town") == {OPEN: "", SECRET: "tag(crew)", "Rats.": "id(1)", harmless: ""}


def test_an_upgrade_reads_folders_and_pictures_and_names_what_is_gone(upgrade, path, capsys):
    (path / "People").mkdir(parents=True)
    (path / "People/Ulf.md").write_text("Ulf spies. %% GM only, lock: id(1) %%", "utf-16")
    (path / "Eels.md").write_text(OPEN)
    book = {"entries": [{"content": SECRET, "locks": "id(1)"}, {"content": "Rats gnaw."}]}
    (picture := path.with_name("card.png")).write_bytes(
        as_png(chara=versioned(character_book=book))
    )
    for text in ("Ulf spies.", OPEN):
        upgrade.store(text)
    for text in (SECRET, "Rats gnaw."):
        upgrade.store(text, str(picture))
    upgrade.store("Gold.", "gone.md", keywords=["gold", "lock: tag(crew)"])
    upgrade.store("Tin.", "gone.md")
    shut = {text for text, lock in upgrade.run().items() if lock}
    assert shut == {"Ulf spies.", SECRET, "Gold."}
    assert upgrade.rows.get(text="Gold.").keywords == ["gold"]
    assert "gone.md, read by the book town" in capsys.readouterr().out.partition("could not")[2]
