"""The embedded model: fetched, converted and served with no torch and no compiler."""


class LocalModelError(Exception):
    """The model cannot be had or served. The text tells the user what to do."""
