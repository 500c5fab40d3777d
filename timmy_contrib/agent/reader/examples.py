"""Worked examples. A small model follows these more than it follows instructions."""

from ..asking import Examples

LINES: Examples = (
    ('Odo says: "evenin all, hows it going"', "chat"),
    ('Odo says: "i mend nets down in gull bay"', "biography: Odo mends nets in Gull Bay (work)"),
    ('Kit says: "gotta track down my mule"', "quest: track down Kit's mule"),
    ('Kit says: "slate, not tiles"', "choice: use slate, not tiles"),
    ('Odo says: "Fine, I climb down after her. That\'s 14 to hit."', "scene"),
    ('Kit says: "I caught the thief at last!"', "done"),
    ('Odo says: "say i went after the crown, just supposing"', "chat"),
    ('Ines says: "vivo en Zamora, y tú?"', "biography: Ines vive en Zamora (home)"),
    ('Odo says: "Gull Bridge is only open at dawn."', "landmark: Gull Bridge is only open at dawn"),
    ('Odo says: "your eyes are green"', "you: Your eyes are green"),
    ('Odo says: "QG means the town hall"', "alias: QG means the town hall"),
    ('NPC says: "Bring me five pelts, and the lamp is yours."', "promise"),
    ('NPC says: "Three pies, nine coppers. Here you are."', "chat"),
    ('NPC says: "Shall I ship it by barge?"\nOdo says: "yeah do that"', "choice: ship it by barge"),
    ('Odo says: "barge then. quicker"', "choice: go by barge"),
    ('Kit says: "We have to get down from this roof, come on."', "scene"),
    ('Kit says: "from now on greet me as Commander ok"', "always: greet Kit as Commander"),
    ('Odo says: "wheres a good place to get boots"', "chat"),
    (
        'Kit says: "nice! i adore chess, my uncle keeps bees. you?"',
        "biography: Kit adores chess (preference)\nbiography: Kit's uncle keeps bees (family)",
    ),
    ('Lin says: "我想修好那座水车"', "quest: 修好那座水车"),
    ('Odo says: "You see three wolves. The door is behind them."', "scene"),
    ('Kit says: "nah wait, we\'ll go tuesday then"', "choice: go on Tuesday"),
    ('Odo says: "lemme see what boots you got"', "chat"),
    ('Odo says: "im here to win back the family farm"', "quest: win back the family farm"),
    ("Kit says: \"I don't think that's going to work, is it.\"", "chat"),
)
