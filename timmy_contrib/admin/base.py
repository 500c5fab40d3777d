"""What all of Timmy's admin classes share."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.module_loading import import_string
from django.utils.safestring import SafeString
from django.views.decorators.http import require_http_methods

from .access import may, visible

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
