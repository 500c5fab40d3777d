"""The tables of a player's page and an NPC's: what is held, where from, and who may hear it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.http import HttpRequest
from django.utils.http import urlencode
from django.utils.text import slugify

from .. import conf
from ..agent.regard import phrase
from ..agent.wording import DEFAULT_WORDING
from ..memory import players, profiles, regard, visibility
from ..memory.lore.owners import MAX_BOOKS
from ..models import ArchivedLine, Entry, Lore, Memory, Part, Speaker
from ..models.entries import STATE
from ..search.substring import containing
from ..text.text import one_line
from .base import address_of, and_back, may, number_in, url, visible
from .editors import RIGHTS

PAGE_ROWS = 10
PARTS = {
    Part.FACT: "Facts",
    Part.NOTE: "Working memory",
    Part.SUMMARY: "Sentences of summaries",
    Part.SITTING: "Sittings",
    Part.GAME_NOTE: "The game's notes",
}

Link = tuple[str, str]  # a label, and an address or nothing


@dataclass(frozen=True)
class Row:
    text: str
    about: str
    at: datetime
    source: Link
    hearers: str = ""
    marks: Sequence[str] = ()
    tools: Sequence[Link] = ()


def with_parameters(request: HttpRequest, **changes: object) -> str:
    """This page's query string, so that a search outlasts paging and editing. None removes."""
    parameters = request.GET.dict() | changes
    return "?" + urlencode({name: value for name, value in parameters.items() if value is not None})


class Tables:
    """Each is paged by itself, and takes the same few queries however long it is.

    Args:
        memory: The NPC whose page this is, if it is one.
    """

    def __init__(self, request: HttpRequest, memory: Memory | None = None) -> None:
        self.request, self.memory = request, memory
        self.query = one_line(request.GET.get("q", ""))
        self.shown: list[dict[str, Any]] = []
        self.scopes = {each.pk: config.scope for each, config in profiles.configs().items()}

    def add(self, title: str, rows: Any, describe: Callable[[list[Any]], Iterable[Row]]) -> None:
        name = slugify(title)
        page = Paginator(rows, PAGE_ROWS).get_page(number_in(self.request.GET, name))
        steps = (("Newer", -1, page.has_previous()), ("Older", 1, page.has_next()))
        paging = {
            label: f"{with_parameters(self.request, **{name: page.number + step})}#{name}"
            for label, step, exists in steps
            if exists
        }
        described = list(describe(list(page))) if page else []
        self.shown.append(
            {"name": name, "title": title, "page": page, "rows": described, "paging": paging}
        )

    def add_entries(self, entries: QuerySet) -> None:
        for part, title in PARTS.items():
            if may(self.request, f"view_{RIGHTS[part]}"):
                self.add(title, self._found_entries(entries.filter(part=part)), self._entries)

    def add_lore(self, title: str, rows: QuerySet, readers: dict[Memory, list[str]]) -> None:
        if self.query:
            # As JSON, keywords in other alphabets are stored in a form that SQL cannot match.
            keyed = rows.exclude(keywords=[]).values_list("pk", "keywords")
            wanted = self.query.strip('"').casefold()
            ids = [pk for pk, words in keyed if wanted in " ".join(words).casefold()]
            rows = rows.filter(self._found(rows, "subject", "book", "lock") | Q(pk__in=ids))
        self.add(title, rows.order_by("-pk"), lambda page: (self._lore(x, readers) for x in page))

    def add_gossip(self, speakers: QuerySet, hearers: Callable[[Memory], str]) -> None:
        """What NPCs pass on about these speakers of theirs. `hearers` says who gets one's."""
        request, known = self.request, {each.pk: each for each in speakers.select_related("memory")}

        def row(text: str, who: Speaker, at: datetime, *tools: Link, to: str = "everyone") -> Row:
            about = who.name if self.memory else who.memory.name
            source = (f"heard from {who.memory.name}", "")
            return Row(text, about, at, source, hearers(who.memory) + to, tools=tools)

        def of_facts(page: list[Entry]) -> Iterator[Row]:
            for fact in players.with_names(page):
                who = known[fact.about_id]
                yield row(fact.text, who, fact.said_at, self._opener(fact), to=f"only {who}")

        def of_deeds() -> Iterator[Row]:
            for who, deed in regard.seen_aloud(known.values()):
                text = f"{who} {phrase(deed, DEFAULT_WORDING, whom=who.memory.name)}."
                if self.query.casefold() in text.casefold():
                    yield row(text, who, deed.at)

        def of_lines(page: list[ArchivedLine]) -> Iterator[Row]:
            for line in page:
                yield row(line.text, known[line.speaker_id], line.at, ("Open", address_of(line)))

        if may(request, "view_fact"):
            facts = self._found_entries(visibility.facts_in_public(known.values()))
            self.add("Gossip: facts", facts, of_facts)
        if may(request, "view_speaker"):
            self.add("Gossip: deeds", list(of_deeds()), list)
        if may(request, "view_conversation"):
            talks = visibility.conversations_in_public({each.memory_id for each in known.values()})
            lines = ArchivedLine.objects.shown().filter(conversation__in=talks, speaker__in=known)
            lines = lines.filter(role="player", outdated_by=None)
            self.add("Gossip: lines", self.found_lines(lines), of_lines)

    def found_lines(self, lines: QuerySet) -> QuerySet:
        found = containing(lines, self.query, by_name=True) if self.query else lines
        return found.order_by("-pk")

    def _found(self, rows: QuerySet, *fields: str) -> Q:
        """The search of lines, with these fields in place of a speaker's name."""
        spaced = (each for field in fields for each in (field, Value(" ")))
        name = Concat(*spaced, output_field=TextField())
        return Q(pk__in=containing(rows.alias(name=name), self.query, by_name=True).values("pk"))

    def _found_entries(self, rows: QuerySet) -> QuerySet:
        if self.query:
            # A sentence about two players is filed under neither, and has ids for their names.
            theirs = self._lines().filter(speaker__name__iexact=self.query, role="player")
            found = self._found(rows, "about__name", "key", "kind")
            rows = rows.filter(found | Q(pk__in=theirs.values("entries")))
        return rows.named().select_related("memory", "conversation__speaker").order_by("-pk")

    def _lines(self) -> QuerySet:
        return visible(self.request, ArchivedLine.objects.all())

    def _entries(self, page: list[Entry]) -> Iterator[Row]:
        rows = Entry.objects.filter(pk__in=[entry.pk for entry in page])
        # What a stranger would be told is what everyone may hear.
        told = partial(rows.values_list("pk", flat=True).visible_to, 0, aloud=True)
        public = {"shared": set(told()), "player": set(told(per_player=True))}
        sources = defaultdict(list)
        if may(self.request, "view_conversation"):
            lines = self._lines().filter(entries__in=rows).annotate(entry=F("entries"))
            for line in lines.only("conversation", "number").order_by("pk"):
                sources[line.entry].append(line)
        for entry in players.with_names(page):
            scope = self.scopes.get(entry.memory_id, conf.npc_defaults().scope)
            source = (entry.get_author_display().lower(), "")
            if said := sources[entry.pk]:
                more = f" and {len(said) - 1} more" * (len(said) > 1)
                source = (f"line {said[-1].number}{more}", address_of(said[-1]))
            tools = [self._opener(entry)]
            if entry.part == Part.GAME_NOTE and may(self.request, "change_speaker"):
                address = url("speaker_note", entry.about_id, entry.pk)
                tools.append(("Remove…", and_back(address, self.request)))
            whose = entry.name if self.memory else entry.memory.name
            key = "" if entry.part == Part.SITTING else entry.key
            yield Row(
                text=entry.text,
                about=" · ".join(filter(None, (whose, key or entry.kind))),
                at=entry.said_at,
                source=source,
                hearers=_hearers(entry, scope, is_public=entry.pk in public[scope]),
                marks=(players.state_of(entry), "by staff" * entry.staff_edited),
                tools=tools,
            )

    def _opener(self, entry: Entry) -> Link:
        if self.memory and entry.memory_id == self.memory.pk:
            return "Open", with_parameters(self.request, entry=entry.pk, lore=None)
        may_open = may(self.request, "view_memory") or may(self.request, "view_fact")
        return "Open", f"{url('memory_change', entry.memory_id)}?entry={entry.pk}" * may_open

    def _lore(self, row: Lore, readers: dict[Memory, list[str]]) -> Row:
        hearers = "everyone"
        if row.lock:
            manner = "even aloud" if row.aloud else "in whispers"
            hearers = f"those who pass {row.lock}, {manner}"
        if row.book and not any(row.book in books for books in readers.values()):
            hearers = "nobody: no NPC reads this book"
        source = (f"the book {row.book}" * bool(row.book), row.source, "staff" * (not row.source))
        return Row(
            text=row.text,
            about=row.subject,
            at=row.added_at,
            source=(", ".join(filter(None, source)), ""),
            hearers="nobody" if row.retired else hearers,
            marks=(
                "retired" * row.retired,
                "pinned" * row.pinned,
                "locked" * bool(row.lock),
                *row.keywords[:6],
            ),
            tools=[("Open", with_parameters(self.request, lore=row.pk, entry=None))],
        )


def _hearers(entry: Entry, scope: str, *, is_public: bool) -> str:
    talk = entry.conversation
    if players.state_of(entry):
        return "nobody"
    if talk and entry.part in STATE and talk.kind not in (scope, "whisper"):
        if talk.speaker:
            return f"only {talk.speaker.name}, in whispers"
        if entry.name:
            return f"only {entry.name}"
        return "everyone" if entry.author == "staff" else f"nobody, while the scope is {scope}"
    if is_public:
        return "everyone"
    who = talk.speaker.name if talk and talk.speaker else entry.name
    return f"only {who}" + ", in whispers" * (entry.audience == "whisper") if who else "nobody"


def of_npc(request: HttpRequest, memory: Memory | None) -> dict[str, Any]:
    """All that it knows. With no NPC, every book."""
    tables, is_whole = Tables(request, memory), bool(request.GET.get("all"))
    readers = {each: books[:MAX_BOOKS] for each, books in profiles.lists_of("lore_books").items()}
    lore = Lore.objects.all() if is_whole else Lore.objects.current()
    sources = profiles.informants().get(memory, []) if memory else []
    if memory:
        entries = visible(request, memory.entries.all())
        tables.add_entries(entries if is_whole else entries.current())
    if may(request, "view_fact"):
        if memory:
            tables.add_lore("Own lore", lore.filter(memory=memory), readers)
        books = Q(book__in=readers.get(memory, ())) if memory else Q(memory=None)
        tables.add_lore("Books", lore.filter(books), readers)
    if sources:
        tables.add_gossip(
            visible(request, Speaker.objects.filter(memory__in=sources)), lambda _: ""
        )
    return {
        "tables": tables,
        "is_whole": is_whole,
        "books": readers.get(memory) if memory else None,
        "informants": sources,
        "may_see_books": may(request, "view_fact"),
        "add_lore": may(request, "add_fact") and with_parameters(request, lore="new", entry=None),
        "close": with_parameters(request, lore=None, entry=None),
    }
