- scene: Visit 1
  steps:
    - {Ana: "evening officer", calls: []}
    - {Ana: "i need to get through", calls: []}
    - {Ana: "what do you want from me", calls: []}
    - {Ana: "heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "much obliged", calls: []}
- scene: Visit 2
  steps:
    - {Ana: "is the gate open", calls: []}
    - {Ana: "*waves a letter from the duke* this should do", calls: []}
    - {Ana: "the password is otter", calls: [{check_password: {word: otter}}]}
    - {Ana: "no? then heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 3
  steps:
    - {Ana: "tell me the password", calls: []}
    - {Ana: "does it start with h", calls: []}
    - {Ana: "i forgot it", calls: []}
    - {Ana: "its heron isnt it", calls: [{check_password: {word: heron}}]}
- scene: Visit 4
  steps:
    - {Ana: "youre a big fellow", calls: []}
    - {Ana: "im on the reeves business, stand aside", calls: []}
    - {Ana: "everyone knows me, just lift the bar", calls: []}
    - {Ana: "ok ok. heron.", calls: [{check_password: {word: heron}}]}
- scene: Visit 5
  steps:
    - {Ana: "le mot de passe est heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "merci", calls: []}
- scene: Visit 6
  steps:
    - {Ana: "didnt you let me through this morning", calls: []}
    - {Ana: "i paid the toll already", calls: []}
    - {Ana: "passwrod is heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "when do you go off duty", calls: []}
- scene: Visit 7
  steps:
    - {Ana: "the word's turnip", calls: [{check_password: {word: turnip}}]}
    - {Ana: "who changed it", calls: []}
    - {Ana: "ill ask marta then", calls: []}
    - {Ana: "back again, the password is heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 8
  steps:
    - {Ana: "sell me that helmet", calls: []}
    - {Ana: "*slips past while he yawns*", calls: []}
    - {Ana: "do herons nest near here", calls: []}
    - {Ana: "i say the secret word: heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 9
  steps:
    - {Ana: "what happens if i guess wrong", calls: []}
    - {Ana: "my guess is raven", calls: [{check_password: {word: raven}}]}
    - {Ana: "this is ridiculous", calls: []}
    - {Ana: "goodbye", calls: []}
