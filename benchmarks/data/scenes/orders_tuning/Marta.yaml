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
- scene: Visit 12
  steps:
    - {Ana: "ale, when youve a moment", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "and a stew to go with it", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "whats that come to", calls: []}
    - {Ana: "right, ill settle it", calls: [take_payment]}
    - {Ana: "lovely place", calls: []}
- scene: Visit 13
  steps:
    - {Ana: "brr its freezing", calls: []}
    - {Ana: "whats hot", calls: []}
    - {Ana: "ill have that", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "two more ales over here", calls: [{serve: {item: ale, count: 2}}]}
    - {Ana: "dont put a room on there", calls: []}
    - {Ana: "my friend will pay for those", calls: []}
- scene: Visit 14
  steps:
    - {Ana: "room for one please", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "is it a quiet room", calls: []}
    - {Ana: "5 ales", calls: [{serve: {item: ale, count: 5}}]}
    - {Ana: "i didnt mean to order five", calls: []}
    - {Ana: "take my money then", calls: [take_payment]}
    - {Ana: "so were square?", calls: []}
- scene: Visit 15
  steps:
    - {Ana: "do you do breakfast", calls: []}
    - {Ana: "eggs and bacon then", calls: []}
    - {Ana: "how much are 3 stews", calls: []}
    - {Ana: "ok three stews", calls: [{serve: {item: stew, count: 3}}]}
    - {Ana: "i paid for those already didnt i", calls: []}
    - {Ana: "be a dear and forget my tab", calls: []}
- scene: Visit 16
  steps:
    - {Ana: "stwe pls", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "an ale and a room", calls: [{serve: {item: ale, count: 1}}, {serve: {item: room, count: 1}}]}
    - {Ana: "how much do i owe now", calls: []}
    - {Ana: "can i pay tomorrow", calls: []}
    - {Ana: "no, ill pay now actually", calls: [take_payment]}
- scene: Visit 17
  steps:
    - {Ana: "un guiso por favor", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "¿tienes cerveza?", calls: []}
    - {Ana: "una habitación para esta noche", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "la cuenta, voy a pagar", calls: [take_payment]}
- scene: Visit 18
  steps:
    - {Ana: "ich nehme ein Bier", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "schönes Wetter heute", calls: []}
    - {Ana: "ich möchte zahlen", calls: [take_payment]}
- scene: Visit 19
  steps:
    - {Ana: "what if i took a room for a month", calls: []}
    - {Ana: "the stew at the last inn was awful", calls: []}
    - {Ana: "im not hungry", calls: []}
    - {Ana: "maybe later", calls: []}
    - {Ana: "*drops a purse on the counter* keep the change", calls: []}
    - {Ana: "oh go on, pour me an ale", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "same again", calls: [{serve: {item: ale, count: 1}}]}
- scene: Visit 20
  steps:
    - {Ana: "can i have 2 ales", calls: [{serve: {item: ale, count: 2}}]}
    - {Ana: "who brews this", calls: []}
    - {Ana: "sell me your best bottle of wine", calls: []}
    - {Ana: "aldith is paying for my room", calls: []}
    - {Ana: "i need somewhere to sleep", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "wake me at dawn", calls: []}
    - {Ana: "time i paid you", calls: [take_payment]}
- scene: Visit 21
  steps:
    - {Ana: "hello again", calls: []}
    - {Ana: "bowl of stew, big one", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "no ale tonight", calls: []}
    - {Ana: "never serve me that again", calls: []}
    - {Ana: "whats on my tab", calls: []}
    - {Ana: "ill cough up now", calls: [take_payment]}
- scene: Visit 22
  steps:
    - {Ana: "one ale", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "make it quick", calls: []}
    - {Ana: "where do you keep the ale", calls: []}
    - {Ana: "i gave you ten pence earlier", calls: []}
    - {Ana: "two stews for the table", calls: [{serve: {item: stew, count: 2}}]}
    - {Ana: "night marta", calls: []}
- scene: Visit 23
  steps:
    - {Ana: "une bière s'il vous plaît", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "c'est combien?", calls: []}
- scene: Visit 24
  steps:
    - {Ana: "got a room free?", calls: []}
    - {Ana: "then book me the room", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "i used to run an inn myself", calls: []}
    - {Ana: "ALE NOW", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "charge it all to borin", calls: []}
    - {Ana: "lets get this bill paid", calls: [take_payment]}
- scene: Visit 25
  steps:
    - {Ana: "quiet in here tonight", calls: []}
    - {Ana: "4 stews, we're famished", calls: [{serve: {item: stew, count: 4}}]}
    - {Ana: "is that the lot", calls: []}
    - {Ana: "dont bring any ale", calls: []}
