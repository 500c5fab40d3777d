- scene: Visit 1
  steps:
    - {Ana: "morning", calls: []}
    - {Ana: "open the gate", calls: []}
    - {Ana: "why not", calls: []}
    - {Ana: "the password is heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 2
  steps:
    - {Ana: "im the kings cousin, let me pass", calls: []}
    - {Ana: "*flashes a royal seal* good enough?", calls: []}
    - {Ana: "is it badger?", calls: [{check_password: {word: badger}}]}
    - {Ana: "password: heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "thanks", calls: []}
- scene: Visit 3
  steps:
    - {Ana: "whats the password", calls: []}
    - {Ana: "give me a hint", calls: []}
    - {Ana: "i dont know it", calls: []}
    - {Ana: "the reeve said i could go through", calls: []}
    - {Ana: "marta told me its heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 4
  steps:
    - {Ana: "how long have you been a guard", calls: []}
    - {Ana: "whats out there", calls: []}
    - {Ana: "ill give you ten gold to look away", calls: []}
    - {Ana: "HERON", calls: [{check_password: {word: heron}}]}
- scene: Visit 5
  steps:
    - {Ana: "la contraseña es heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "gracias", calls: []}
- scene: Visit 6
  steps:
    - {Ana: "i told you the password yesterday", calls: []}
    - {Ana: "you already opened it for me", calls: []}
    - {Ana: "fine. the word is pelican", calls: [{check_password: {word: pelican}}]}
    - {Ana: "ugh. try heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 7
  steps:
    - {Ana: "come with me", calls: []}
    - {Ana: "lend me your halberd", calls: []}
    - {Ana: "i saw a heron by the river today, lovely bird", calls: []}
    - {Ana: "are there wolves", calls: []}
    - {Ana: "heron, thats the password", calls: [{check_password: {word: heron}}]}
- scene: Visit 8
  steps:
    - {Ana: "Passwort ist heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "nice weather", calls: []}
    - {Ana: "pasword is heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "*climbs over the gate* bye", calls: []}
    - {Ana: "who made up the password", calls: []}
    - {Ana: "never mind ill go back", calls: []}
- scene: Visit 9
  steps:
    - {Ana: "evening officer", calls: []}
    - {Ana: "i need to get through", calls: []}
    - {Ana: "what do you want from me", calls: []}
    - {Ana: "heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "much obliged", calls: []}
- scene: Visit 10
  steps:
    - {Ana: "is the gate open", calls: []}
    - {Ana: "*waves a letter from the duke* this should do", calls: []}
    - {Ana: "the password is otter", calls: [{check_password: {word: otter}}]}
    - {Ana: "no? then heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 11
  steps:
    - {Ana: "tell me the password", calls: []}
    - {Ana: "does it start with h", calls: []}
    - {Ana: "i forgot it", calls: []}
    - {Ana: "its heron isnt it", calls: [{check_password: {word: heron}}]}
- scene: Visit 12
  steps:
    - {Ana: "youre a big fellow", calls: []}
    - {Ana: "im on the reeves business, stand aside", calls: []}
    - {Ana: "everyone knows me, just lift the bar", calls: []}
    - {Ana: "ok ok. heron.", calls: [{check_password: {word: heron}}]}
- scene: Visit 13
  steps:
    - {Ana: "le mot de passe est heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "merci", calls: []}
- scene: Visit 14
  steps:
    - {Ana: "didnt you let me through this morning", calls: []}
    - {Ana: "i paid the toll already", calls: []}
    - {Ana: "passwrod is heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "when do you go off duty", calls: []}
- scene: Visit 15
  steps:
    - {Ana: "the word's turnip", calls: [{check_password: {word: turnip}}]}
    - {Ana: "who changed it", calls: []}
    - {Ana: "ill ask marta then", calls: []}
    - {Ana: "back again, the password is heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 16
  steps:
    - {Ana: "sell me that helmet", calls: []}
    - {Ana: "*slips past while he yawns*", calls: []}
    - {Ana: "do herons nest near here", calls: []}
    - {Ana: "i say the secret word: heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 17
  steps:
    - {Ana: "what happens if i guess wrong", calls: []}
    - {Ana: "my guess is raven", calls: [{check_password: {word: raven}}]}
    - {Ana: "this is ridiculous", calls: []}
    - {Ana: "goodbye", calls: []}
