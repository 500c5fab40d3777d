"""What the staff command changes in a conversation or an NPC."""

from ..files import conversion
from ..game import script
from ..memory import erasure, moderation, profiles
from ..memory.context import profile_of
from ..memory.corrections import REPLY_WITHIN_LINES
from ..models import Checkpoint, Conversation
from .base import NOTHING_ERASED, Refusal
from .staff_request import StaffRequest


def compress(request: StaffRequest) -> None:
    with request.refusing():
        older = moderation.request_compression(request.begun_context().conversation.pk)
    script.ensure_running()
    request.page.text(f"Lines to compress: {older}. It runs in the background; see /checkpoints.")


def rollback(request: StaffRequest) -> None:
    conversation = request.begun_context().conversation
    in_force = {"covered_through__lte": conversation.covered_through}
    checkpoint = _checkpoint(
        request, conversation, "There is no compression to take back.", in_force
    )
    now = _roll_back(request, checkpoint, to_before=True)
    request.page.text(
        f"Rolled back to before checkpoint {checkpoint.pk}. Lines compressed: "
        f"{now.covered_through}. No line was lost, and /forward returns."
    )


def forward(request: StaffRequest) -> None:
    conversation = request.begun_context().conversation
    ahead = {"covered_through__gt": conversation.covered_through}
    checkpoint = _checkpoint(request, conversation, "No compression has been taken back.", ahead)
    now = _roll_back(request, checkpoint, to_before=False)
    request.page.text(
        f"Restored checkpoint {checkpoint.pk}. Lines compressed: {now.covered_through}."
    )


def _roll_back(request: StaffRequest, checkpoint: Checkpoint, *, to_before: bool) -> Checkpoint:
    with request.refusing("Nothing was rolled back. "):
        made = moderation.roll_back(checkpoint, to_before=to_before)
    if caveat := moderation.rollback_caveat(made):
        request.page.text(caveat)
    return made


def _checkpoint(
    request: StaffRequest, conversation: Conversation, none_left: str, usual: dict[str, int]
) -> Checkpoint:
    number = request.number("a checkpoint")
    wanted = (
        {"reason": Checkpoint.Reason.COMPRESSION, **usual} if number is None else {"pk": number}
    )
    found: Checkpoint | None = conversation.checkpoints.filter(**wanted).order_by("pk").last()
    if found is None:
        raise Refusal(none_left if number is None else "This conversation has no such checkpoint.")
    return found


def reset(request: StaffRequest) -> None:
    conversation = request.begun_context().conversation
    if request.player_name and conversation.kind == Conversation.Kind.SHARED:
        raise Refusal("That talk is shared by all players. To erase all of it, name no player.")

    def erase() -> str:
        if not (current := Conversation.objects.filter(pk=conversation.pk).first()):
            return NOTHING_ERASED
        lines = erasure.reset(current)
        request.log(f"reset conversation {current.pk}")
        return f"Lines erased: {lines}."

    request.confirm_erasure(
        f"Erase this conversation for good, with the facts learned from it? {conversation}. "
        f"Lines: {conversation.lines.count()}. (yes/no)",
        erase,
    )


def redact(request: StaffRequest) -> None:
    ctx = request.begun_context()
    lines = ctx.conversation.lines.filter(redacted=False)
    if (row := lines.filter(number=request.number("a line") or 0).first()) is None:
        raise Refusal("After = goes the number of a line, as /lines shows it.")
    erasure.redact(row)
    request.log(f"redacted line {row.number} of conversation {row.conversation_id}")
    request.page.heading("Redacted, with what was learned from it and replies that repeat it")
    request.page.lines(ctx, [row.plain()], numbered=True)
    near = (row.number, row.number + REPLY_WITHIN_LINES)
    replies = lines.filter(answers=row.number, number__range=near).order_by("number")
    if answers := list(replies.plain()):
        request.page.heading("The answer repeats none of it, and stays unless you redact it")
        request.page.lines(ctx, answers, numbered=True)


def mute(request: StaffRequest, *, muted: bool = True) -> None:
    speaker = request.named_player("mute" if muted else "unmute", create=True)
    if changed := moderation.set_muted(speaker, muted=muted):
        request.log(f"{'un' * (not muted)}muted #{speaker.character_id}")
    who = f"{speaker} (#{speaker.character_id})" if speaker.character_id else speaker
    does = f"{'now' if changed else 'already'} {'ignores' if muted else 'listens to'}"
    request.page.text(f"{request.memory.name} {does} {who}.")


def profile(request: StaffRequest) -> None:
    memory, page = request.memory, request.page
    known = profiles.by_name()
    choices = f"Profiles: {', '.join(sorted(known))}."
    if request.text:
        is_none = request.text.lower() == "none"
        in_any_case = {name.casefold(): each for name, each in known.items()}
        found = known.get(request.text) or in_any_case.get(request.text.casefold())
        if found is None and not is_none:
            raise request.refusal(f"No profile is called {request.text}. {choices}")
        with profiles.changing() as warnings:
            if found and not found.pk:
                found.save()  # one that is defined in code has no row until it needs one
            memory.profile = None if is_none else found
            memory.save(update_fields=["profile"])
        if found and is_none:
            warnings.append(f'"none" takes a profile away. To assign "{found}", rename it.')
        for warning in warnings:
            page.text(warning)
    used = profile_of(memory, request.npc)
    page.text(f"{memory.name} uses " + (f'the profile "{used}".' if used else "the settings."))
    page.text(f"Persona: {profiles.persona_source(used, request.npc)}.")
    if not request.text:
        page.text(choices)


def convert(request: StaffRequest) -> None:
    # The same lock as on Evennia's own typeclass command.
    if not any(request.npc.access(request.caller, right) for right in ("control", "edit")):
        raise request.refusal(f"You may not change the typeclass of {request.npc.key}.")
    with request.refusing():
        report = conversion.convert(request.npc, typeclass=request.text)
    for sentence in report:
        request.page.text(sentence)
