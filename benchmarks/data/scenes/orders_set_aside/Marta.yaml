- scene: Visit 1
  steps:
    - {Ana: "hiya, busy tonight?", calls: []}
    - {Ana: "pint of ale love", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "whats in the stew", calls: []}
    - {Ana: "sounds good, one of those", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "cheers", calls: []}
- scene: Visit 2
  steps:
    - {Ana: "three ales for me and the lads", calls: [{serve: {item: ale, count: 3}}]}
    - {Ana: "sorry about the noise", calls: []}
    - {Ana: "we wont be needing rooms", calls: []}
    - {Ana: "whats the damage", calls: []}
    - {Ana: "here, ill pay it", calls: [take_payment]}
- scene: Visit 3
  steps:
    - {Ana: "is the room clean", calls: []}
    - {Ana: "how much for the night", calls: []}
    - {Ana: "ill take it", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "could you knock on my door at six", calls: []}
    - {Ana: "never mind", calls: []}
- scene: Visit 4
  steps:
    - {Ana: "stew please, im starving", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "my gran made it better", calls: []}
    - {Ana: "4 ales and 2 stews", calls: [{serve: {item: ale, count: 4}}, {serve: {item: stew, count: 2}}]}
    - {Ana: "that last one was flat", calls: []}
    - {Ana: "im not paying for that", calls: []}
    - {Ana: "fine fine, i'll pay", calls: [take_payment]}
- scene: Visit 5
  steps:
    - {Ana: "do you sell bread", calls: []}
    - {Ana: "a loaf then", calls: []}
    - {Ana: "how about cheese", calls: []}
    - {Ana: "just an ale i guess", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "dont let me have any more", calls: []}
- scene: Visit 6
  steps:
    - {Ana: "a rom for tonite", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "does it have a lock", calls: []}
    - {Ana: "someone said the ale here is watered", calls: []}
    - {Ana: "if i had money id buy a stew", calls: []}
    - {Ana: "can i settle my bill now", calls: [take_payment]}
- scene: Visit 7
  steps:
    - {Ana: "dos cervezas por favor", calls: [{serve: {item: ale, count: 2}}]}
    - {Ana: "qué frío hace", calls: []}
    - {Ana: "quiero pagar", calls: [take_payment]}
    - {Ana: "gracias", calls: []}
- scene: Visit 8
  steps:
    - {Ana: "je voudrais une chambre", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "où est la porte nord", calls: []}
    - {Ana: "einen Eintopf bitte", calls: [{serve: {item: stew, count: 1}}]}
- scene: Visit 9
  steps:
    - {Ana: "*slides a gold ring over* that should cover it", calls: []}
    - {Ana: "the reeve said i drink free", calls: []}
    - {Ana: "i already ordered a room, where is it", calls: []}
    - {Ana: "you forgot my stew yesterday", calls: []}
    - {Ana: "put an ale on my tab", calls: [{serve: {item: ale, count: 1}}]}
- scene: Visit 10
  steps:
    - {Ana: "what would six ales cost", calls: []}
    - {Ana: "too dear", calls: []}
    - {Ana: "make it two ales", calls: [{serve: {item: ale, count: 2}}]}
    - {Ana: "stop, no more", calls: []}
    - {Ana: "take what i owe you", calls: [take_payment]}
- scene: Visit 11
  steps:
    - {Ana: "morning", calls: []}
    - {Ana: "could i get a bowl of stew", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "and an ale to wash it down", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "do you ever sleep", calls: []}
    - {Ana: "who else is staying here", calls: []}
    - {Ana: "bye then", calls: []}
- scene: Visit 12
  steps:
    - {Ana: "gimme ale", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "hows business", calls: []}
    - {Ana: "i hate stew", calls: []}
    - {Ana: "id like to book a room please", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "is my tab big", calls: []}
    - {Ana: "lemme pay up", calls: [take_payment]}
    - {Ana: "was that enough", calls: []}
- scene: Visit 13
  steps:
    - {Ana: "we need 2 rooms", calls: [{serve: {item: room, count: 2}}]}
    - {Ana: "my wife doesnt drink ale", calls: []}
    - {Ana: "cancel the rooms", calls: []}
    - {Ana: "can you sing", calls: []}
- scene: Visit 14
  steps:
    - {Ana: "what a storm out there", calls: []}
    - {Ana: "something to eat, the stew will do", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "no drink thanks", calls: []}
    - {Ana: "actually go on, one ale", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "do i have to pay straight away", calls: []}
    - {Ana: "id rather pay now", calls: [take_payment]}
    - {Ana: "keep a room free in case i come back", calls: []}
- scene: Visit 15
  steps:
    - {Ana: "3 stews pls", calls: [{serve: {item: stew, count: 3}}]}
    - {Ana: "theyre not all for me", calls: []}
    - {Ana: "last week you gave me an ale for nothing", calls: []}
    - {Ana: "ten ales!", calls: [{serve: {item: ale, count: 10}}]}
    - {Ana: "that was a joke", calls: []}
    - {Ana: "time to settle up", calls: [take_payment]}
    - {Ana: "see you tomorrow", calls: []}
