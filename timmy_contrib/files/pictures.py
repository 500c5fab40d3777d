"""Taking a character card's JSON out of a PNG."""

from base64 import b64decode
from io import BytesIO

from PIL.PngImagePlugin import PngImageFile

from .textfiles import FileProblem

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_PIXELS = 50_000_000  # in all its frames, which are decoded to reach the text after them

_CHUNKS = ("ccv3", "chara")  # the first wins


def card_in(data: bytes, *, name: str) -> bytes:
    """Raises `FileProblem`."""
    texts = {key.lower(): text for key, text in _texts(data, name).items()}
    if (encoded := next(filter(None, map(texts.get, _CHUNKS)), None)) is None:
        raise FileProblem(
            f"{name} is a picture with no character card in it. Image editors and chat sites "
            "remove the card, so use the file as it was exported."
        )
    try:
        return b64decode(f"{encoded}==")  # Some programs leave the padding off.
    except ValueError as error:
        raise FileProblem(f"{name}: the card in this picture is damaged.") from error


def _texts(data: bytes, name: str) -> dict[str, str]:
    try:
        with PngImageFile(BytesIO(data)) as image:
            image.verify()  # Loading checks no checksum after the pixels.
        with PngImageFile(BytesIO(data)) as image:
            if image.width * image.height * image.n_frames <= MAX_PIXELS:
                return dict(image.text)
    except (OSError, SyntaxError, ValueError, EOFError, IndexError) as error:
        raise FileProblem(f"{name} is a damaged PNG ({error}).") from error
    raise FileProblem(f"{name} has more than {MAX_PIXELS:,} pixels.")
