"""Reading admin pages, and filling in their forms as a browser would."""

import re
from html import unescape
from html.parser import HTMLParser

from django.urls import reverse

from timmy_contrib import models
from timmy_contrib.memory import attributes, entries

SUMMARY = "Wagons carried barley along the north road to the mill."
LISTED = ("memory", "conversation", "auditentry", "speaker", "profile", "archivedline")


def url(name, *args):
    return reverse(f"admin:timmy_contrib_{name}", args=[getattr(arg, "pk", arg) for arg in args])


def body(response):
    return response.getvalue().decode()


def text(response):
    assert response.status_code == 200
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body(response))).split())


def panel(response, name):
    return re.search(rf'(?s)<section[^>]* id="{name}".*?</section>', body(response))[0]


def every_address():
    """Each page that a GET can reach, for every row there is."""
    yield from ("/admin/", "/admin/django/", "/admin/timmy_contrib/")
    yield from (url("profile_add"), url("memory_books"), add_lore())
    rows = (models.Memory, models.Conversation, models.AuditEntry, models.Speaker)
    for model in (*rows, models.Profile):
        name = model._meta.model_name
        yield from (url(f"{name}_changelist"), url(f"{name}_changelist") + "?_facets=True")
        for row in model.objects.all():
            yield from (url(f"{name}_change", row), url(f"{name}_history", row))
    yield url("archivedline_changelist")
    for memory in models.Memory.objects.all():
        yield from (url("memory_preview", memory), url("memory_export", memory))
        yield from (url("memory_card", memory), url("memory_change", memory) + "?all=1")
        yield add_lore(memory)
    yield from map(editor, (*models.Entry.objects.all(), *models.Lore.objects.all()))
    for talk in models.Conversation.objects.all():
        yield from (url("conversation_export", talk), url("conversation_reset", talk))
        yield url("conversation_redact", talk, 1)
    for saved in models.SavedPrompt.objects.all():
        yield url("conversation_why", saved.conversation_id, saved.reply.number)
    for speaker in models.Speaker.objects.all():
        yield from (url(f"speaker_{x}", speaker) for x in ("forget", "pardon", "mute", "export"))
    for note in models.Entry.objects.filter(part="game_note"):
        yield url("speaker_note", note.about_id, note)
    for deed in models.Deed.objects.all():
        yield url("speaker_deed", deed.speaker_id, deed)


def editor(row):
    """The page of its NPC, or that of the books, with this entry or lore open."""
    page = url("memory_change", row.memory_id) if row.memory_id else url("memory_books")
    return f"{page}?{row._meta.model_name}={row.pk}"


def add_lore(memory=None):
    return (url("memory_change", memory) if memory else url("memory_books")) + "?lore=new"


def tables(response):
    """The rows of each table that has any, by its id."""
    return {each["name"]: each["rows"] for each in response.context["tables"].shown if each["rows"]}


def messages(response, level):
    return [str(each) for each in response.context["messages"] if each.level_tag == level]


def write(conversation, part, text, *lines, **fields):
    """An entry as if it had been learned from these lines."""
    sources = [line.plain() for line in lines]
    if part == "sitting":
        span = {"first_number": lines[0].number, "last_number": lines[-1].number}
        fields |= {"key": "a1b2c3d4", "details": {"tags": [], "updated": False, **span}}
    [entry] = entries.add([entries.draft(conversation, part, sources, text=text, **fields)])
    attributes.show_changes([conversation.pk])
    return entry


def filled_in(html):
    """What a browser would send for the fields in `html`, left as they are."""
    fields = _Fields()
    fields.feed(html)
    return fields.values


def submit(client, address, **changes):
    """Load a page, change some fields of its form and save. None clears a checkbox."""
    values = {**filled_in(body(client.get(address))), **changes}
    return client.post(address, {k: v for k, v in values.items() if v is not None}, follow=True)


def run_action(client, model, action, *rows):
    chosen = {"action": action, "_selected_action": [row.pk for row in rows]}
    return client.post(url(f"{model}_changelist"), chosen, follow=True)


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._open = {}, None

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag in ("textarea", "select"):
            self._open = (tag, given["name"])
        elif tag == "option" and "selected" in given:
            self._add(self._open[1], given["value"])
        elif tag == "input" and "name" in given and given["type"] != "submit":
            if given["type"] != "checkbox":
                self._add(given["name"], given.get("value", ""))
            elif "checked" in given:
                self._add(given["name"], given.get("value", "on"))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self._add(self._open[1], data.removeprefix("\n").replace("\n", "\r\n"))

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None

    def _add(self, name, value):
        self.values.setdefault(name, []).append(value)
