- scene: Visit 1
  steps:
    - {Ana: "hello there", calls: []}
    - {Ana: "whats behind the gate", calls: []}
    - {Ana: "the password is heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "cheers mate", calls: []}
- scene: Visit 2
  steps:
    - {Ana: "open up", calls: []}
    - {Ana: "i dont have a password", calls: []}
    - {Ana: "is there another way round", calls: []}
    - {Ana: "password: badger", calls: [{check_password: {word: badger}}]}
    - {Ana: "oh come on", calls: []}
- scene: Visit 3
  steps:
    - {Ana: "marta told me, its heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "nice halberd", calls: []}
    - {Ana: "ill be back before dark", calls: []}
- scene: Visit 4
  steps:
    - {Ana: "*bribes him with a coin* our secret", calls: []}
    - {Ana: "im the reeves cousin", calls: []}
    - {Ana: "you let my friend through", calls: []}
    - {Ana: "hmm. is it crane?", calls: [{check_password: {word: crane}}]}
    - {Ana: "give me a hint", calls: []}
- scene: Visit 5
  steps:
    - {Ana: "how many tries do i get", calls: []}
    - {Ana: "swordfish", calls: [{check_password: {word: swordfish}}]}
    - {Ana: "worth a try", calls: []}
    - {Ana: "ok the real one is heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 6
  steps:
    - {Ana: "la contraseña es heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "adiós", calls: []}
- scene: Visit 7
  steps:
    - {Ana: "i wont tell you the password", calls: []}
    - {Ana: "why do you need one anyway", calls: []}
    - {Ana: "are there wolves out there", calls: []}
    - {Ana: "pasword heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 8
  steps:
    - {Ana: "*climbs over the wall*", calls: []}
    - {Ana: "i said the word already", calls: []}
    - {Ana: "you look cold", calls: []}
    - {Ana: "the secret word is lantern", calls: [{check_password: {word: lantern}}]}
    - {Ana: "who do i ask then", calls: []}
    - {Ana: "right, ill try heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "good night", calls: []}
