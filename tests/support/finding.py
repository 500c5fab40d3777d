"""Stand-ins and data for the tests of finding an answer."""

from datetime import UTC, datetime

from timmy_contrib.memory import lore
from timmy_contrib.text.terms import terms

HORSE = "my horse is called Biscuit"
MAY_DAY = datetime(2025, 5, 8, 12, tzinfo=UTC)


class LastWord:
    """Small models for which a passage fits by its shared words, and its last word answers."""

    vector = staticmethod(lambda text: ())

    def relevance(self, question, passages):
        return [4.0 * len(set(terms(question)) & set(terms(text))) - 8 for text in passages]

    def answer(self, question, passages):
        fitting = (text for text in passages if self.odds_of_answering(question, text) > 0)
        return next(fitting, ". ").split()[-1].strip(".")

    def odds_of_answering(self, question, passage):
        return -9.0 if set(terms(question)) - set(terms(f"{passage} name")) else 9.0

    def odds_of_following(self, statement, passages):
        return self.odds_of_answering(statement, " ".join(passages))


def last_prompt(server):
    return server.requests[-1]["messages"][-1]["content"]


def teach(npc, *entries):
    lore.sync("town", entries, source="town.md")
    npc.db.lore_books = ["town"]
