"""What all of Timmy's pages share: permissions, routes, columns and forms."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import Permission
from django.core import signing
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db.models import Aggregate, Model, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.template import Library
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme, urlencode
from django.utils.module_loading import import_string
from django.utils.safestring import SafeString
from django.utils.text import slugify
from django.views.decorators.http import require_http_methods

from ..engine.threads import on_reactor
from ..memory.visibility import without_whispers
from ..models import ArchivedLine, Conversation, Speaker

register = Library()  # for the card on the front page

NO_CHANGE = "There was no change to save."


def url(name: str, *args: Any) -> str:
    return str(reverse(f"admin:timmy_contrib_{name}", args=args))


def number_in(parameters: Mapping[str, str], name: str) -> int | None:
    given = parameters.get(name, "")
    return int(given) if given.isdecimal() and len(given) < 18 else None


def and_back(address: str, request: HttpRequest, anchor: str = "") -> str:
    """For an action that returns to this page as it is, with its search."""
    return f"{address}?{urlencode({'back': request.get_full_path() + anchor})}"


def address_of(line: ArchivedLine) -> str:
    return f"{url('conversation_change', line.conversation_id)}?line={line.number}#archive"


def download(lines: Iterable[str], *, name: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name) or 'timmy'}.jsonl")
    return StreamingHttpResponse(
        lines,
        content_type="application/jsonl; charset=utf-8",
        headers={"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"},
    )


def link(address: str, label: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', address, label)


class NpcFilter(admin.RelatedFieldListFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = "NPC"


BY_NPC = ("memory", NpcFilter)


class TimmyAdmin(admin.ModelAdmin):
    """Nothing is added or deleted by Django's own views: erasing is `memory.erasure`'s job."""

    list_per_page = 50
    list_title = ""
    own_page = ""  # a view in this package that takes the place of Django's form

    class Media:
        css = {"all": ("timmy/admin.css",)}

    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(granted(request))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, f"view_{self.opts.model_name}")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, f"change_{self.opts.model_name}")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return visible(request, super().get_queryset(request))

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        """Django would also filter by relations, which can lead to whispered rows."""
        offered = {each if isinstance(each, str) else each[0] for each in self.list_filter}
        return lookup.split("__")[0] in offered and super().lookup_allowed(lookup, value, request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = {"title": self.list_title} if self.list_title else {}
        return super().changelist_view(request, title | (extra_context or {}))

    def change_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        if self.own_page:
            return self.guarded(self.own_page)(request, object_id)
        return super().change_view(request, object_id, **options)

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        view = partial(super().changeform_view, request, object_id, *args, **kwargs)
        # Django opens a transaction around the whole view, so the whole view has to move.
        moved = partial(on_reactor, view) if request.method == "POST" else view
        return self._unless_gone(request, object_id, moved)

    def history_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        view = partial(super().history_view, request, object_id, **options)
        return self._unless_gone(request, object_id, view)

    def delete_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        view = partial(super().delete_view, request, object_id, **options)
        return self._unless_gone(request, object_id, view)

    def _unless_gone(
        self, request: HttpRequest, object_id: str | None, view: Callable[[], HttpResponse]
    ) -> HttpResponse:
        """For a missing row, Django would lead to Evennia's front page, which shows no messages."""
        if object_id is None:
            return view()
        if not self.has_view_permission(request):
            raise PermissionDenied
        return view() if self.get_object(request, object_id) else self.gone(request, None)

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        request.timmy_unchanged = not (add or form.has_changed())
        return super().construct_change_message(request, form, formsets, add)

    def message_user(
        self, request: HttpRequest, message: str, level: int = messages.INFO, **options: Any
    ) -> None:
        """Django calls every save a success, even one that changed nothing."""
        if level == messages.SUCCESS and getattr(request, "timmy_unchanged", False):
            message, level = NO_CHANGE, messages.INFO
        if level == messages.ERROR:  # Evennia tags these "danger", which admin draws as a success.
            options["extra_tags"] = "error"
        super().message_user(request, message, level, **options)

    def warn(self, request: HttpRequest, *warnings: str) -> None:
        for warning in filter(None, warnings):
            self.message_user(request, warning, messages.WARNING)

    def do(
        self, request: HttpRequest, row: Model, step: Callable[[], object], done: str
    ) -> HttpResponse:
        """On the game's thread. `done` must quote nobody: Django's log is beyond any erasure."""
        on_reactor(step)
        on_reactor(self.log_change, request, row, done)
        self.message_user(request, done, messages.SUCCESS)
        return redirect(self.way_back(request, row))

    def confirm(
        self, request: HttpRequest, row: Model, step: Callable[[], object], done: str, **shown: Any
    ) -> HttpResponse:
        """Show a `title` and the step's `effect`, and `do` it when that page is sent back."""
        if request.method == "POST":
            return self.do(request, row, step, done)
        return self.page(request, "confirm", row, **shown)

    def way_back(self, request: HttpRequest, row: Model) -> str:
        """To the search that an action was chosen from, or else to the row's page."""
        given = request.GET.get("back", "")
        is_ours = given.startswith("/") and url_has_allowed_host_and_scheme(given, None)
        return given if is_ours else url(f"{self.opts.model_name}_change", row.pk)

    def gone(self, request: HttpRequest, row: Model | None) -> HttpResponse:
        """For a stale link. It reads the same for a whisper that they may not see."""
        response = self.page(request, "gone", row, title="Not found")
        response.status_code = 404
        return response

    def guarded(self, view: str, *needs: str) -> Callable[..., HttpResponse]:
        """`view` is a path within this package. It gets this admin, the request and the row."""

        def run(request: HttpRequest, object_id: object, **ids: int) -> HttpResponse:
            if not (self.has_view_permission(request) and may(request, *needs)):
                raise PermissionDenied
            if (row := self.get_object(request, str(object_id))) is None:
                return self.gone(request, None)
            try:
                return import_string(f"{__package__}.{view}")(self, request, row, **ids)
            except ObjectDoesNotExist:
                return self.gone(request, row)

        return run

    def route(self, tail: str, view: str, *needs: str, post_only: bool = False) -> URLPattern:
        methods = ["POST"] if post_only else ["GET", "HEAD", "POST"]
        run = require_http_methods(methods)(self.guarded(view, *needs))
        return self.path_to(tail, run, under="<int:object_id>/")

    def path_to(self, tail: str, view: Callable[..., Any], *, under: str = "") -> URLPattern:
        name = f"timmy_contrib_{self.opts.model_name}_{tail.split('/')[0]}"
        return path(f"{under}{tail}/", self.admin_site.admin_view(view), name=name)

    def page(
        self, request: HttpRequest, template: str, row: Model | None, **context: Any
    ) -> HttpResponse:
        shared = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "original": row,
            "original_url": row and url(f"{self.opts.model_name}_change", row.pk),
            "back": row and self.way_back(request, row),
        }
        return TemplateResponse(request, f"timmy/{template}.html", {**shared, **context})


def may(request: HttpRequest, *permissions: str) -> bool:
    """As everywhere in Django admin, the right to change includes the right to view."""
    own = granted(request)
    return all(own & {each, each.replace("view_", "change_")} for each in permissions)


def require(request: HttpRequest, *permissions: str) -> None:
    if not may(request, *permissions):
        raise PermissionDenied


@register.filter
def granted(request: HttpRequest) -> set[str]:
    """`has_perm` caches its answers on the account, which Evennia keeps until the next reload."""
    if not hasattr(request, "timmy_granted"):
        user = request.user
        rows = Permission.objects.filter(content_type__app_label="timmy_contrib")
        if not user.is_superuser:
            rows = rows.filter(Q(user=user.pk or 0) | Q(group__user=user.pk or 0))
        request.timmy_granted = (
            set(rows.values_list("codename", flat=True)) if user.is_active else set()
        )
    return set(request.timmy_granted)


def visible(request: HttpRequest, rows: QuerySet) -> QuerySet:
    """Every row that a page shows or counts comes through here."""
    if rows.model in (Conversation, Speaker):  # a deleted NPC's stay until its lines are gone
        rows = rows.filter(memory__deleted=False)
    return rows if may(request, "view_whispers") else without_whispers(rows)


def for_each_row(rows: QuerySet, relation: str, aggregate: Aggregate) -> Any:
    """A subquery, because two joins in one query would multiply each other's counts."""
    own = rows.filter(**{relation: OuterRef("pk")}).order_by().values(relation)
    return Subquery(own.annotate(result=aggregate).values("result"))


def gauge(pressure: float) -> SafeString:
    return format_html(
        '<span class="timmy-gauge"><meter aria-label="Context pressure" value="{0}" max="100" '
        'low="60" high="85" optimum="0"></meter> {0}%</span>',
        round(pressure * 100),
    )


def count_column(title: str, field: str) -> Callable[[Model], str]:
    """For `list_display`: a number that the rows are annotated with."""

    @admin.display(description=title, ordering=field)
    def column(row: Model) -> str:
        return f"{getattr(row, field) or 0:,}"

    column.__name__ = field
    return column


SHOWN = "shown"
_SALT = "timmy.shown"


class TextField(forms.CharField):
    """Browsers end each row with CR LF, which is no change."""

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class MergingForm(forms.BaseForm):
    """Saves only what was changed on the page, and refuses a field that both sides changed.

    Its page sends the values that were shown back with the form.
    """

    data: Any

    def sealed_values(self) -> str:
        return str(signing.dumps(self._stored_values(), salt=_SALT, compress=True))

    def full_clean(self) -> None:
        self._clashes: dict[str, Any] = {}
        shown: dict[str, Any] = {}
        with suppress(signing.BadSignature):
            shown = signing.loads(self.data.get(SHOWN, ""), salt=_SALT)
        self.data = self.data.copy()
        for name, now in self._stored_values().items():
            if shown.get(name, now) != now:
                self._merge(name, was=shown[name], now=now)
        super().full_clean()
        for name, now in self._clashes.items():
            newer = "(empty)" if now in (None, "") else f"“{now}”"
            self.add_error(
                name,
                f"Someone changed this to {newer} while you had the page open. "
                "Save again to replace that with yours.",
            )

    def _merge(self, name: str, *, was: Any, now: Any) -> None:
        field, typed = self.fields[name], self[name].data
        if isinstance(typed, list):
            before, after = ({str(each) for each in side or ()} for side in (was, now))
            self.data.setlist(name, sorted((after - (before - {*typed})) | ({*typed} - before)))
        elif not field.has_changed(was, typed):
            self.data[name] = now
        elif field.has_changed(now, typed):
            is_row = isinstance(field, forms.ModelChoiceField)
            self._clashes[name] = field.queryset.filter(pk=now).first() if is_row else now

    def _stored_values(self) -> dict[str, Any]:
        return {
            name: field.prepare_value(self[name].initial) for name, field in self.fields.items()
        }
