"""The labels that the model gives to what it finds in a line."""

from ..notes import DECISIONS, ERRORS, GOAL, INSTRUCTIONS

CHAT = "chat"
CONDUCT = ("insult", "threat", "kindness")  # toward the listener
UNSURE = "unsure"  # stands in for a label that the model hesitated over
EARNEST = ("mood", "action", UNSURE)  # meant, though they have no entry of their own
# Given a name for each kind of passing talk, a small model takes far less of it for facts.
PASSING = (CHAT, "greeting", "question", "quote", *EARNEST, *CONDUCT)

PROMISE = "promise"
OVER = "over"  # something earlier is done, fixed, given up or wrong
BUG = "bug"
FACT = "fact"
PLACE = "place"
IDENTITY = "you"
ALIAS = "alias"

# Label: the kind of working memory that it stands for. Under the name "request", a small model
# would file every errand as a standing one.
NOTED = {"goal": GOAL, "decision": DECISIONS, "always": INSTRUCTIONS, BUG: ERRORS}
# What a fact is about. A person has one of the first four at a time, as a rule.
SINGLE_TOPICS = ("name", "work", "home", "allegiance")
TOPICS = (*SINGLE_TOPICS, "family", "health", "preference", "money", FACT)

ALL = (*PASSING, *NOTED, *TOPICS, PROMISE, OVER, PLACE, IDENTITY, ALIAS)
