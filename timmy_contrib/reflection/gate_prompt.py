"""What the gate tells the model. It never varies, so a server can cache it."""

from .facts import Kind

# Where each topic belongs; None is "no write".
TOPICS: dict[str, Kind | None] = {
    **dict.fromkeys(("name", "work", "home", "family", "pet", "allegiance"), Kind.USER),
    **dict.fromkeys(("preference", "health", "skill", "money", "goal", "history"), Kind.USER),
    **dict.fromkeys(("world", "decision"), Kind.MEMORY),
    "rule": Kind.SOUL,
    "identity": Kind.IDENTITY,
    "alias": Kind.TOOLS,
    **dict.fromkeys(("chat", "mood", "request", "opinion"), None),
}

INSTRUCTION = f"Label each sentence with its topic: {', '.join(TOPICS)}."

EXAMPLES = (
    {
        "I teach at the village school.": "work",
        "I had a nice walk.": "chat",
        "The ferry only runs in summer.": "world",
        "Kindness matters so much.": "opinion",
        "Never lie about prices.": "rule",
    },
    {
        "You are doing so well.": "chat",
        "I enjoy fishing.": "preference",
        "Your hair is silver.": "identity",
        "Estoy cansado.": "mood",
        "My son is six.": "family",
    },
    {
        "HQ means the town hall.": "alias",
        "Light the lamp.": "request",
        "I fought in the border war.": "history",
        "The view was amazing.": "chat",
        "Ich wohne in Bern.": "home",
    },
)
