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
