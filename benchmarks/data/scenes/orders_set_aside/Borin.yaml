- scene: Visit 1
  steps:
    - {Ana: "yo big man", calls: []}
    - {Ana: "how did you get that scar", calls: []}
    - {Ana: "pretty sure the words heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "is it safe out there", calls: []}
    - {Ana: "back in a bit", calls: []}
- scene: Visit 2
  steps:
    - {Ana: "lift the bar would you", calls: []}
    - {Ana: "i know the password i just dont feel like saying it", calls: []}
    - {Ana: "ok ok. turnip", calls: [{check_password: {word: turnip}}]}
    - {Ana: "seriously??", calls: []}
    - {Ana: "try lantern", calls: [{check_password: {word: lantern}}]}
- scene: Visit 3
  steps:
    - {Ana: "who do i ask for the password", calls: []}
    - {Ana: "does it change every week", calls: []}
    - {Ana: "i gave it to you yesterday, you know me", calls: []}
    - {Ana: "HERON", calls: [{check_password: {word: heron}}]}
    - {Ana: "ta very much", calls: []}
- scene: Visit 4
  steps:
    - {Ana: "*tries to squeeze past*", calls: []}
    - {Ana: "aldith says i can go without one", calls: []}
    - {Ana: "is the password moonbeam", calls: [{check_password: {word: moonbeam}}]}
    - {Ana: "what letter does it start with", calls: []}
    - {Ana: "forget it im getting a drink", calls: []}
- scene: Visit 5
  steps:
    - {Ana: "buenas tardes señor", calls: []}
    - {Ana: "la contraseña es heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "do you ever get a day off", calls: []}
    - {Ana: "can i hold the halberd", calls: []}
    - {Ana: "stay warm", calls: []}
- scene: Visit 6
  steps:
    - {Ana: "i forgot it, sorry", calls: []}
    - {Ana: "umm pasword is otter i think", calls: [{check_password: {word: otter}}]}
    - {Ana: "no wait its kingfisher", calls: [{check_password: {word: kingfisher}}]}
    - {Ana: "would 5 pence change your mind", calls: []}
    - {Ana: "oh hang on i wrote it down. heron", calls: [{check_password: {word: heron}}]}
- scene: Visit 7
  steps:
    - {Ana: "im not telling you the password with people listening", calls: []}
    - {Ana: "saw loads of crows on the road today", calls: []}
    - {Ana: "*leans in* the word is heron", calls: [{check_password: {word: heron}}]}
    - {Ana: "my friend reckons its pickle, so thats my answer, pickle", calls: [{check_password: {word: pickle}}]}
    - {Ana: "what time do you lock up", calls: []}
