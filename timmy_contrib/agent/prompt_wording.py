"""Every fixed word that a reply's prompt holds."""

SYSTEM = (
    "You are {name}. {persona}\n"
    "Answer as {name}, in one or two sentences. Your memory is background, not a request. "
    "If you were never told something, say that you don't know."
)
SUMMARY = "Your memory of the earlier conversation:"
SPOKEN_SUMMARY = "Your memory of what was said aloud:"
WORKING_MEMORY = "Your notes:"
GAME_STATE = "Right now:"
RECALLED = "You remember these earlier lines:"
NOTHING_RECALLED = "(If the answer is not above, say that you don't know.)"
NEW_LINE = "Now answer this:"
SHRUNK_RESULT = "[result of {tool} left out]"
