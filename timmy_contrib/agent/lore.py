"""An entry of lore as plain data: what a file is read into, and what is stored and searched."""

from dataclasses import dataclass

MAX_ENTRY_CHARACTERS = 8000
MAX_SUBJECT_CHARACTERS = 255
MAX_LOCK_CHARACTERS = 255
MAX_KEYWORDS = 100
MAX_KEYWORD_CHARACTERS = 100
MAX_BOOK_CHARACTERS = 80  # in its name
MAX_ENTRIES = 20_000  # from one source


@dataclass(frozen=True, kw_only=True)
class LoreEntry:
    """One thing that an NPC knows. A table or list is one entry, with a row on each line."""

    text: str
    subject: str = ""  # what it is about, widest first: "People > Hilda Marsh"
    keywords: tuple[str, ...] = ()  # words or phrases that bring it up
    pinned: bool = False  # in every prompt, whatever is said
    lock: str = ""  # Evennia lock functions that the speaker must pass: "perm(Builder)"
    aloud: bool = False  # a locked entry may be used in a reply that others hear

    def check(self) -> None:
        """Raises `ValueError` if it is empty or past a limit."""
        if not self.text.strip():
            raise ValueError("An entry of lore cannot be empty.")
        longest_keyword = max(map(len, self.keywords), default=0)
        for what, size, most in (
            ("characters", len(self.text), MAX_ENTRY_CHARACTERS),
            ("characters in its subject", len(self.subject), MAX_SUBJECT_CHARACTERS),
            ("characters in its lock", len(self.lock), MAX_LOCK_CHARACTERS),
            ("keywords", len(self.keywords), MAX_KEYWORDS),
            ("characters in a keyword", longest_keyword, MAX_KEYWORD_CHARACTERS),
        ):
            if size > most:
                raise ValueError(f"An entry of lore has at most {most} {what}, not {size}.")
