"""Worked examples for the questions of a turn. A small model follows these more than orders."""

from .asking import Examples

PASTS: Examples = (
    ("you lent me a saw last week, right?", "yes"),
    ("I grew up on a barge, you know. Left at fifteen", "no"),
    ("remember when we rowed out to the reef", "yes"),
    ("can you get me a pie", "no"),
    ("we need to leave soon", "no"),
    ("i already settled my bill didnt i", "yes"),
    ("thanks, but my uncle and I ate at the mill", "no"),
    ("youre the one who shod my mare", "yes"),
    ("you look tired", "no"),
    ("u told me it was safe", "yes"),
)

FINDINGS: Examples = (
    ("Odo: my mule Clover bit the farrier\nOdo asks: whats my mule called", "Clover"),
    ("Odo: my mule Clover bit the farrier\nOdo: im 34\nOdo asks: how old is my mule", "unknown"),
    (
        "Kit: thunder makes me hide under the bed\nKit: my aunt has a farm\n"
        "Kit asks: what scares me",
        "thunder",
    ),
    ("Kit: my aunt has a farm\nKit: i sold the cart\nKit asks: whats my aunts name", "unknown"),
    ("Odo: i could use a saw\nOdo asks: you lent me a saw last week, right?", "unknown"),
    ("[EVENT] Odo paid 4 coins for a net.\nOdo asks: i paid for that net didnt i", "yes"),
    ("Ines: vivo en Zamora\nInes asks: ¿dónde vivo?", "Zamora"),
    ("Kit: i sold the cart to Bram\nKit asks: how much did i get for the cart", "unknown"),
    ("[EVENT] Odo paid 4 coins for a net.\nOdo asks: i paid you 40 for the net, right", "no"),
    ("Odo: Bram is my boss / hes from Dunby\nOdo asks: do you know where Bram is from", "Dunby"),
    ("Kit: Pell taught me to whistle\nKit: i carry a knife\nKit asks: who gave me it", "unknown"),
    (
        "Kit: i like boats\nKit: been mending nets for years\nKit asks: whats my trade",
        "mending nets",
    ),
)

# A source, a question, an answer, and whether the source shows it.
ANSWERS = (
    ("my mule Clover bit the farrier", "What is my mule called?", "Clover", "yes"),
    ("im 34 now", "How old is my mule?", "34", "no"),
    ("thunder makes me hide under the bed", "What scares me?", "thunder", "yes"),
    ("my cousin Pell is a cooper", "What is my aunt's name?", "Pell", "no"),
    ("been mending nets for years", "What is my trade?", "mending nets", "yes"),
    ("Pell taught me to whistle", "Who gave me the knife?", "Pell", "no"),
    ("paid 9 coins for these boots", "How much did I get for the cart?", "9 coins", "no"),
    ("cant touch milk, it turns my stomach", "Which drink disagrees with me?", "milk", "yes"),
    ("my sister lives in Ost", "Where did I find my crow?", "Ost", "no"),
    ("we sail for Ost on monday", "Where am I off to?", "Ost", "yes"),
)

# Of two other NPCs. The real one's actions follow, so that all NPCs share this front.
ORDERS: Examples = (
    (
        "You can:\n"
        "ferry(place): Row the guest across the lake. place: mill, abbey\n"
        "sell(gear, count=1): Sell gear to the guest. gear: net, oar, fishing rod\n"
        "buy(fish): Buy a fish from the guest.\n"
        "sing(): Sing a song.\n\n"
        "Guest: row me to teh abbey pls",
        'ferry("abbey")',
    ),
    ("Guest: how much is a net?", "talk"),
    ("You: A net is 3 coins.\nGuest: ok fine, gimme one", 'sell("net", 1)'),
    ("Guest: dont sing, i beg you", "talk"),
    ("Guest: id like to buy 3 rods and an oar", 'sell("fishing rod", 3); sell("oar", 1)'),
    ("Guest: you charged me for a net that i never had", "talk"),
    ("Guest: one harpoon", 'sell("harpoon", 1)'),
    ("Guest: can i sell you this pike", 'buy("pike")'),
    ("You: Shall I row you to the mill?\nGuest: nah not today", "talk"),
    ("Guest: cántame algo", "sing()"),
    ("Guest: i wanted to ask about the abbey", "talk"),
    (
        "You can:\n"
        "walk(way): Go through a door.\n"
        "lift(thing): Pick up something here.\n"
        "hand(thing, to): Hand over something that you hold.\n"
        "clock(): Tell the time.\n"
        "You are in: Kitchen. Things here: pot, spoon. Exits: cellar.\n\n"
        "Guest: get me the cheese from the cellar",
        'walk("cellar"); lift("cheese"); walk("kitchen"); hand("cheese", "me")',
    ),
    ("Guest: what a nice pot", "talk"),
    ("Guest: how late is it?", "clock()"),
    ("Guest: Pell could use that spoon, fetch it", 'lift("spoon"); hand("spoon", "Pell")'),
)

EFFECTS: Examples = (
    ("ferry: Row the guest across the lake.", "no"),
    ("tide: Tell when the next tide is.", "yes"),
    ("rent: Check the guest's ticket, and rent them a boat.", "no"),
    ("find_catch: Search the log of catches.", "yes"),
    ("hire: Take the guest on as a deckhand.", "no"),
    ("dues: Get what the guest owes.", "yes"),
)

WISHES = (
    ("Guest: 3 oars", "sell 3 oar", "yes"),
    ("Guest: how much is a net?", "sell 1 net", "no"),
    ("You: A net is 3 coins.\nGuest: ok fine, gimme one", "sell 1 net", "yes"),
    ("Guest: dont sing, i beg you", "sing", "no"),
    ("Guest: could i get a lift to the abbey?", "ferry abbey", "yes"),
    ("Guest: you charged me for a net that i never had", "sell 1 net", "no"),
    ("You: Shall I sing?\nGuest: go on then", "sing", "yes"),
    ("Guest: row me to the mill", "sing", "no"),
    ("You: Shall I sell 2 oar?\nGuest: yeah but make it five", "sell 2 oar", "no"),
    ("Guest: cántame algo", "sing", "yes"),
)

DEEDS: Examples = (
    ('Guest: "a net pls"\nReply: "Here you are. That will be 3 coins."', "does"),
    ('Guest: "how much is a net?"\nReply: "A net is 3 coins. Do you want one?"', "talks"),
    ('Guest: "row me over"\nReply: "Sorry, not in this wind."', "refuses"),
    ('Guest: "come fishing with me"\nReply: "Sure, lead the way!"', "does"),
    ('Guest: "nice day"\nReply: "It is. Let me know if you need anything."', "talks"),
    ('Guest: "*shows a ticket* all fine?"\nReply: "All in order. Step aboard."', "does"),
    ('Guest: "where is the abbey"\nReply: "Across the lake. I can row you there."', "talks"),
    ('Guest: "one harpoon"\nReply: "I have no harpoons, only nets."', "refuses"),
    ('Guest: "*drops 3 coins* there"\nReply: "Thank you, we are square."', "does"),
    ('Guest: "im a tanner from dunby"\nReply: "Welcome! I will remember that."', "talks"),
)

VOICES = (
    ("A net is 3 coins.", "Three coins gets you a net, friend.", "yes"),
    ("The abbey is east.", "The abbey lies west, lad.", "no"),
    ("I cannot row you over.", "No crossing for you, I'm afraid.", "yes"),
    ("Your boat is hired.", "Your boat is hired, and the oars are a gift.", "no"),
    ("You owe me 2 coins.", "I owe you 2 coins, mate.", "no"),
    ("Come in.", "Ah, step inside, traveller!", "yes"),
)
