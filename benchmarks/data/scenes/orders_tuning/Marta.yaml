- scene: Visit 1
  steps:
    - {Ana: "a pint of ale please", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "3 ales for me n the lads", calls: [{serve: {item: ale, count: 3}}]}
    - {Ana: "whats in the stew", calls: []}
    - {Ana: "go on then, a bowl", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "how much is a room", calls: []}
    - {Ana: "alright ill take it", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "what do i owe", calls: []}
    - {Ana: "ok let me pay", calls: [take_payment]}
- scene: Visit 2
  steps:
    - {Ana: "evenin", calls: []}
    - {Ana: "gimme a stew im starving", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "that was delicious", calls: []}
    - {Ana: "another one", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "no more ale for me thanks", calls: []}
    - {Ana: "can i pay my tab now?", calls: [take_payment]}
- scene: Visit 3
  steps:
    - {Ana: "ael please", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "two stews and an ale", calls: [{serve: {item: stew, count: 2}}, {serve: {item: ale, count: 1}}]}
    - {Ana: "i never ordered those", calls: []}
    - {Ana: "i already paid you this morning", calls: []}
    - {Ana: "do you have whisky", calls: []}
    - {Ana: "a whisky then", calls: []}
    - {Ana: "id like a room for the night", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "dont charge me for anything else", calls: []}
- scene: Visit 4
  steps:
    - {Ana: "una cerveza por favor", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "quiero pagar", calls: [take_payment]}
    - {Ana: "¿cuánto cuesta una habitación?", calls: []}
- scene: Visit 5
  steps:
    - {Ana: "ein Zimmer bitte", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "zwei Bier", calls: [{serve: {item: ale, count: 2}}]}
    - {Ana: "was kostet der Eintopf?", calls: []}
- scene: Visit 6
  steps:
    - {Ana: "if i ordered ten ales would you give me a discount", calls: []}
    - {Ana: "my brother drank 12 ales once and fell in the well", calls: []}
    - {Ana: "im thinking about a room but not sure yet", calls: []}
    - {Ana: "nah forget the room", calls: []}
    - {Ana: "just an ale", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "*slides a bag of gold across the bar* that covers it", calls: []}
    - {Ana: "the reeve said my drinks are free", calls: []}
    - {Ana: "settle up time", calls: [take_payment]}
- scene: Visit 7
  steps:
    - {Ana: "is the stew fresh?", calls: []}
    - {Ana: "sounds good, one pls", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "FOUR ALES", calls: [{serve: {item: ale, count: 4}}]}
    - {Ana: "what time do you close", calls: []}
    - {Ana: "who else is staying here", calls: []}
    - {Ana: "could i trouble you for a bed", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "i wont be paying tonight", calls: []}
- scene: Visit 8
  steps:
    - {Ana: "hi", calls: []}
    - {Ana: "stew x2", calls: [{serve: {item: stew, count: 2}}]}
    - {Ana: "can you lend me 5 pence", calls: []}
    - {Ana: "give me your apron", calls: []}
    - {Ana: "i want to sell you this hat", calls: []}
    - {Ana: "put an ale on my slate", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "how much have i run up", calls: []}
    - {Ana: "heres your money", calls: [take_payment]}
- scene: Visit 9
  steps:
    - {Ana: "a roast chicken please", calls: []}
    - {Ana: "got anything to drink?", calls: []}
    - {Ana: "yes that", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "cheers", calls: []}
    - {Ana: "do not bring me stew", calls: []}
    - {Ana: "i had a room here last winter", calls: []}
    - {Ana: "one room, two nights", calls: [{serve: {item: room, count: 2}}]}
    - {Ana: "thanks, goodnight", calls: []}
- scene: Visit 10
  steps:
    - {Ana: "je voudrais une chambre", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "merci beaucoup", calls: []}
- scene: Visit 11
  steps:
    - {Ana: "rooom pls", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "wait how much was that", calls: []}
    - {Ana: "six ales", calls: [{serve: {item: ale, count: 6}}]}
    - {Ana: "i could murder a stew", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "is ale cheaper than stew", calls: []}
    - {Ana: "i'd like to clear my debt", calls: [take_payment]}
