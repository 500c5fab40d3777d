"""What all of Timmy's pages share: permissions, routes, columns and forms."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.core import signing
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db.models import Aggregate, Model, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.module_loading import import_string
from django.utils.safestring import SafeString
from django.views.decorators.http import require_http_methods

from ..memory.visibility import without_whispers
from ..models import Conversation, Speaker

Result = TypeVar("Result")

NO_CHANGE = "There was no change to save."


def on_reactor(step: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Never call this inside a transaction: on SQLite each thread would wait for the other."""
    from ..engine import threads

    return threads.on_reactor(step, *args, **kwargs)


def url(name: str, *args: Any) -> str:
    return str(reverse(f"admin:timmy_contrib_{name}", args=args))


def number_in(parameters: Mapping[str, str], name: str) -> int | None:
    given = parameters.get(name, "")
    return int(given) if given.isdecimal() and len(given) < 18 else None


def link(address: str, label: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', address, label)


class NpcFilter(admin.RelatedFieldListFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = "NPC"


BY_NPC = ("memory", NpcFilter)


class TimmyAdmin(admin.ModelAdmin):
    """Nothing is added or deleted by Django's own views: erasing is `game.erasure`'s job."""

    list_per_page = 50

    class Media:
        css = {"all": ("timmy/admin.css",)}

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

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        view = super().changeform_view
        if request.method != "POST":
            return view(request, *args, **kwargs)
        # Django opens a transaction around the whole view, so the whole view has to move.
        return on_reactor(view, request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)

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
        super().message_user(request, message, level, **options)

    def warn(self, request: HttpRequest, *warnings: str) -> None:
        for warning in filter(None, warnings):
            self.message_user(request, warning, messages.WARNING)

    def gone(self, request: HttpRequest, row: Model | None) -> HttpResponse:
        """For a stale link. It reads the same for a whisper that they may not see."""
        response = self.page(request, "gone", row, title="Not found")
        response.status_code = 404
        return response

    def _get_obj_does_not_exist_redirect(self, request: HttpRequest, *_: Any) -> HttpResponse:
        """Django's leads to Evennia's front page, which shows no messages."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        return self.gone(request, None)

    def guarded(self, view: str, *needs: str) -> Callable[..., HttpResponse]:
        """`view` is a path within this package. It gets this admin, the request and the row."""

        def run(request: HttpRequest, object_id: object, **ids: int) -> HttpResponse:
            if not (self.has_view_permission(request) and all(may(request, n) for n in needs)):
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
        return path(
            f"<int:object_id>/{tail}/",
            self.admin_site.admin_view(require_http_methods(methods)(self.guarded(view, *needs))),
            name=f"timmy_contrib_{self.opts.model_name}_{tail.split('/')[0]}",
        )

    def page(
        self, request: HttpRequest, template: str, row: Model | None, **context: Any
    ) -> HttpResponse:
        shared = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "original": row,
            "original_url": row and url(f"{self.opts.model_name}_change", row.pk),
        }
        return TemplateResponse(request, f"timmy/{template}.html", {**shared, **context})


def may(request: HttpRequest, permission: str) -> bool:
    """As everywhere in Django admin, the right to change includes the right to view."""
    _drop_stale_permissions(request)
    enough = {permission}
    if permission != "view_whispers":
        enough.add(permission.replace("view_", "change_"))
    return any(request.user.has_perm(f"timmy_contrib.{each}") for each in enough)


def _drop_stale_permissions(request: HttpRequest) -> None:
    """Django caches them on the account, and Evennia keeps that object until the next reload."""
    if not hasattr(request, "timmy_checked"):
        request.timmy_checked = True
        for cache in ("_perm_cache", "_user_perm_cache", "_group_perm_cache"):
            with suppress(AttributeError):
                delattr(request.user, cache)


def visible(request: HttpRequest, rows: QuerySet) -> QuerySet:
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


def mean_seconds(seconds: float | None, replies: int | None) -> str | None:
    return f"{(seconds or 0) / replies:.1f} s" if replies else None


SHOWN = "shown"
_SALT = "timmy.shown"


class TextField(forms.CharField):
    """Browsers end each row with CR LF, which is no change."""

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class MergingForm(forms.ModelForm):
    """Saves only what was changed on the page, and refuses a field that both sides changed.

    `timmy/change_form.html` sends the values that were shown back with the form.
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
