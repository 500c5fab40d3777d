- scene: Visit 1
  steps:
    - {Ana: "hey scout", calls: []}
    - {Ana: "come with me to the gate", calls: [follow]}
    - {Ana: "do you know borin", calls: []}
    - {Ana: "wait for me here", calls: [stay]}
    - {Ana: "right, follow me again", calls: [follow]}
    - {Ana: "youre slow", calls: []}
- scene: Visit 2
  steps:
    - {Ana: "i prefer travelling alone", calls: []}
    - {Ana: "who do you usually guide", calls: []}
    - {Ana: "want to come to the meadow?", calls: [follow]}
    - {Ana: "mind the puddle", calls: []}
    - {Ana: "you stay behind this time", calls: [stay]}
- scene: Visit 3
  steps:
    - {Ana: "plz folow", calls: [follow]}
    - {Ana: "sing me a song", calls: []}
    - {Ana: "fetch me some water", calls: []}
    - {Ana: "stop trailing after me", calls: [stay]}
    - {Ana: "no hard feelings", calls: []}
- scene: Visit 4
  steps:
    - {Ana: "sígueme", calls: [follow]}
    - {Ana: "¿tienes hambre?", calls: []}
    - {Ana: "quédate aquí", calls: [stay]}
- scene: Visit 5
  steps:
    - {Ana: "viens avec moi", calls: [follow]}
    - {Ana: "attends ici", calls: [stay]}
- scene: Visit 6
  steps:
    - {Ana: "we explored the caves together, remember?", calls: []}
    - {Ana: "would you ever leave harrow", calls: []}
    - {Ana: "id love some company on the road, join me?", calls: [follow]}
    - {Ana: "the guard told me to wait", calls: []}
    - {Ana: "*gives wren a dagger* for you", calls: []}
    - {Ana: "ill go on alone from here, you wait", calls: [stay]}
- scene: Visit 7
  steps:
    - {Ana: "is it far to the inn", calls: []}
    - {Ana: "tag along if you like", calls: [follow]}
    - {Ana: "i followed a fox once", calls: []}
    - {Ana: "dont move from this spot", calls: [stay]}
    - {Ana: "lend me a penny", calls: []}
    - {Ana: "off we go, keep up", calls: [follow]}
    - {Ana: "nice cloak", calls: []}
- scene: Visit 8
  steps:
    - {Ana: "have you been waiting long", calls: []}
    - {Ana: "walk with me", calls: [follow]}
    - {Ana: "what do scouts earn", calls: []}
    - {Ana: "attack that barrel", calls: []}
    - {Ana: "im going to stay the night", calls: []}
    - {Ana: "remain here", calls: [stay]}
    - {Ana: "see you around", calls: []}
    - {Ana: "keep your chin up", calls: []}
