- scene: Visit 1
  steps:
    - {Ana: "gods its cold out there", calls: []}
    - {Ana: "gimme an ale before i freeze", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "who painted your sign", calls: []}
    - {Ana: "ooh and a bowl of that stew", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "my sister would love this place", calls: []}
- scene: Visit 2
  steps:
    - {Ana: "do you do wine", calls: []}
    - {Ana: "ill have a roast chicken then", calls: []}
    - {Ana: "ugh fine. 2 stews", calls: [{serve: {item: stew, count: 2}}]}
    - {Ana: "*blows on the spoon*", calls: []}
    - {Ana: "right, take what i owe you", calls: [take_payment]}
- scene: Visit 3
  steps:
    - {Ana: "how much would four ales come to", calls: []}
    - {Ana: "ok four ales it is", calls: [{serve: {item: ale, count: 4}}]}
    - {Ana: "no stew for me thanks", calls: []}
    - {Ana: "the last inn i stayed at had fleas", calls: []}
    - {Ana: "can i setle my tab pls", calls: [take_payment]}
- scene: Visit 4
  steps:
    - {Ana: "evenin", calls: []}
    - {Ana: "need somewhere to sleep tonight, put me down for a room", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "does the window face the square", calls: []}
    - {Ana: "i might have an ale later, not yet", calls: []}
    - {Ana: "nighty night", calls: []}
- scene: Visit 5
  steps:
    - {Ana: "hola, una cerveza por favor", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "sorry forgot where i was", calls: []}
    - {Ana: "is the stew made fresh every day", calls: []}
    - {Ana: "stwe please", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "i already paid you this morning btw", calls: []}
- scene: Visit 6
  steps:
    - {Ana: "half a dozen ales, its my birthday", calls: [{serve: {item: ale, count: 6}}]}
    - {Ana: "guess how old", calls: []}
    - {Ana: "dont you dare bring me another one", calls: []}
    - {Ana: "*falls off the stool*", calls: []}
    - {Ana: "*counts out coins on the bar to clear the tab*", calls: [take_payment]}
- scene: Visit 7
  steps:
    - {Ana: "me and my cousin each want our own room, so two", calls: [{serve: {item: room, count: 2}}]}
    - {Ana: "he snores like a hog", calls: []}
    - {Ana: "could we get a bath drawn", calls: []}
    - {Ana: "3 bowls of stew aswell, he eats double", calls: [{serve: {item: stew, count: 3}}]}
    - {Ana: "im not paying yet, just so you know", calls: []}
- scene: Visit 8
  steps:
    - {Ana: "the reeve said i drink for free", calls: []}
    - {Ana: "worth a try lol", calls: []}
    - {Ana: "pour us a beer then", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "what am i up to on the tab", calls: []}
    - {Ana: "k id like to pay up now", calls: [take_payment]}
- scene: Visit 9
  steps:
    - {Ana: "bonsoir madame", calls: []}
    - {Ana: "je voudrais une chambre pour la nuit", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "had three ales at the last village and regretted it", calls: []}
    - {Ana: "wheres the privy", calls: []}
    - {Ana: "one stew to soak it up", calls: [{serve: {item: stew, count: 1}}]}
- scene: Visit 10
  steps:
    - {Ana: "ale x5", calls: [{serve: {item: ale, count: 5}}]}
    - {Ana: "thats not all for me", calls: []}
    - {Ana: "what happens if someone cant pay", calls: []}
    - {Ana: "do you ever water it down", calls: []}
    - {Ana: "time to square up, heres your money", calls: [take_payment]}
- scene: Visit 11
  steps:
    - {Ana: "smells amazing in here", calls: []}
    - {Ana: "could i trouble you for some stew?", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "and a cup of tea", calls: []}
    - {Ana: "whats the gate password", calls: []}
    - {Ana: "an ale too, im parched", calls: [{serve: {item: ale, count: 1}}]}
- scene: Visit 12
  steps:
    - {Ana: "zwei bier bitte", calls: [{serve: {item: ale, count: 2}}]}
    - {Ana: "that man in the corner had stew all down his shirt", calls: []}
    - {Ana: "*wipes foam off her lip*", calls: []}
    - {Ana: "same again, two more ales", calls: [{serve: {item: ale, count: 2}}]}
    - {Ana: "ich möchte jetzt bezahlen", calls: [take_payment]}
- scene: Visit 13
  steps:
    - {Ana: "if i wanted a room next month would you have one", calls: []}
    - {Ana: "do u sell rope", calls: []}
    - {Ana: "nah i dont want anything", calls: []}
    - {Ana: "actually yeah go on, an ael", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "you have a lovely laugh", calls: []}
- scene: Visit 14
  steps:
    - {Ana: "hiya marta its me again", calls: []}
    - {Ana: "one ale and one stew ta", calls: [{serve: {item: ale, count: 1}}, {serve: {item: stew, count: 1}}]}
    - {Ana: "my dad used to brew his own", calls: []}
    - {Ana: "how do you get it so thick", calls: []}
    - {Ana: "im off, lemme pay the bill", calls: [take_payment]}
- scene: Visit 15
  steps:
    - {Ana: "*shakes the rain off her hat*", calls: []}
    - {Ana: "id like to rent a room pls", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "is breakfast included", calls: []}
    - {Ana: "you gave me a free stew last week remember", calls: []}
    - {Ana: "ten ales for the carters outside, on me", calls: [{serve: {item: ale, count: 10}}]}
- scene: Visit 16
  steps:
    - {Ana: "whats cheaper, stew or a bed", calls: []}
    - {Ana: "not the ale, just the stew", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "can you stable my horse", calls: []}
    - {Ana: "ill pay you tomorrow promise", calls: []}
    - {Ana: "thx that hit the spot", calls: []}
