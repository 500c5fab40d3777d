"""Worked examples. A small model follows these more than it follows instructions."""

from ..asking import Examples

LINES: Examples = (
    ("Odo: evenin all, hows it going", "chat"),
    (
        "Odo: i mend nets down in gull bay. gotta track down my mule",
        "fact: Odo mends nets in Gull Bay (work)\nseeking: track down Odo's mule",
    ),
    ("Odo: Fine, I climb down after her. That's 14 to hit.", "action"),
    ("NPC: Shall I ship it by barge?\nKit: yeah do that", "decision: ship it by barge"),
    ("Kit: I caught the thief at last!", "over"),
    ("Odo: say i went after the crown, just supposing", "chat"),
    ("Ines: vivo en Zamora, y tú?", "fact: Ines vive en Zamora (home)"),
    ("Kit: from now on greet me as Commander ok", "always: greet Kit as Commander"),
    ("Odo: wheres a good place to get boots", "question"),
    ("Odo: You see three wolves. The door is behind them.", "action"),
    ("Kit: slate, not tiles", "decision: use slate, not tiles"),
    ("Kit: ugh so sleepy, im never getting up again lol", "chat"),
    (
        "Kit: nice! i adore chess, my uncle keeps bees. you?",
        "fact: Kit adores chess (preference)\nfact: Kit's uncle keeps bees (family)",
    ),
    ("Odo: lemme see what boots you got", "chat"),
    ("Lin: 我想修好那座水车", "seeking: 修好那座水车"),
    ('Odo: my mate keeps saying "im the lost prince"', "chat"),
    ("NPC: Bring me five pelts, and the lamp is yours.", "promise"),
    ("Kit: nah wait, we'll go tuesday then", "decision: go on Tuesday"),
    ("Odo: Gull Bridge is only open at dawn.", "place: Gull Bridge is only open at dawn"),
    ("Kit: im a duchess. lol no, my name is pip", "fact: Kit's name is Pip (name)"),
    ("NPC: Three pies, nine coppers. Here you are.", "chat"),
    ("Odo: could you help me rent a stall?", "seeking: rent a stall"),
    ("Kit: I'm going to duck behind the cart and wait.", "action"),
    ("Kit: forget that, id rather fix the roof", "over\nseeking: fix the roof"),
    ("Odo: your eyes are green", "you: Your eyes are green"),
    ("Odo: QG means the town hall", "alias: QG means the town hall"),
    ("Odo: oh sure, and im a troll king too", "chat"),
    ("Odo: right, ill do the night shift, not days", "decision: do the night shift"),
    ("Kit: after the army i took up baking", "fact: Kit took up baking after the army (work)"),
    ("Odo: That's a twelve, so he's got four left.", "action"),
)
