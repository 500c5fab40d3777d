- scene: Visit 1
  steps:
    - {Ana: "hiya", calls: []}
    - {Ana: "fancy coming along?", calls: [follow]}
    - {Ana: "have you been north before", calls: []}
    - {Ana: "wait here a sec", calls: [stay]}
    - {Ana: "ok come on", calls: [follow]}
    - {Ana: "your boots are muddy", calls: []}
    - {Ana: "go home wren", calls: [stay]}
- scene: Visit 2
  steps:
    - {Ana: "i dont need company", calls: []}
    - {Ana: "do you ever follow strangers", calls: []}
    - {Ana: "my dog follows me everywhere", calls: []}
    - {Ana: "join me", calls: [follow]}
    - {Ana: "dont wander off", calls: []}
    - {Ana: "stay put til im back", calls: [stay]}
- scene: Visit 3
  steps:
    - {Ana: "folow me", calls: [follow]}
    - {Ana: "give me your cloak", calls: []}
    - {Ana: "carry my pack", calls: []}
    - {Ana: "whats your favourite food", calls: []}
    - {Ana: "stop following me around", calls: [stay]}
- scene: Visit 4
  steps:
    - {Ana: "ven conmigo", calls: [follow]}
    - {Ana: "¿de dónde eres?", calls: []}
    - {Ana: "espera aquí", calls: [stay]}
- scene: Visit 5
  steps:
    - {Ana: "komm mit", calls: [follow]}
    - {Ana: "bleib hier", calls: [stay]}
- scene: Visit 6
  steps:
    - {Ana: "you followed me yesterday didnt you", calls: []}
    - {Ana: "if i went to the meadow would you be scared", calls: []}
    - {Ana: "i could use a scout, will you guide me?", calls: [follow]}
    - {Ana: "im staying at the inn", calls: []}
    - {Ana: "*hands over a map* keep it safe", calls: []}
    - {Ana: "kill that guard for me", calls: []}
    - {Ana: "we should part ways here", calls: [stay]}
- scene: Visit 7
  steps:
    - {Ana: "where is the gate", calls: []}
    - {Ana: "lets go together", calls: [follow]}
    - {Ana: "how old are you", calls: []}
    - {Ana: "i have to wait for my friend", calls: []}
    - {Ana: "u can stop tagging along now", calls: [stay]}
    - {Ana: "actually come back, walk with me", calls: [follow]}
    - {Ana: "thanks for everything", calls: []}
- scene: Visit 8
  steps:
    - {Ana: "are you coming or not?", calls: [follow]}
    - {Ana: "whats that smell", calls: []}
    - {Ana: "buy me an ale", calls: []}
    - {Ana: "i think ill stay in town a week", calls: []}
    - {Ana: "hold this spot", calls: [stay]}
    - {Ana: "bye", calls: []}
- scene: Visit 9
  steps:
    - {Ana: "oi scout", calls: []}
    - {Ana: "stick with me for a bit", calls: [follow]}
    - {Ana: "i never asked you to sing", calls: []}
    - {Ana: "do people get lost out here", calls: []}
    - {Ana: "thats far enough, you stop here", calls: [stay]}
- scene: Visit 10
  steps:
    - {Ana: "hey scout", calls: []}
    - {Ana: "come with me to the gate", calls: [follow]}
    - {Ana: "do you know borin", calls: []}
    - {Ana: "wait for me here", calls: [stay]}
    - {Ana: "right, follow me again", calls: [follow]}
    - {Ana: "youre slow", calls: []}
- scene: Visit 11
  steps:
    - {Ana: "i prefer travelling alone", calls: []}
    - {Ana: "who do you usually guide", calls: []}
    - {Ana: "want to come to the meadow?", calls: [follow]}
    - {Ana: "mind the puddle", calls: []}
    - {Ana: "you stay behind this time", calls: [stay]}
- scene: Visit 12
  steps:
    - {Ana: "plz folow", calls: [follow]}
    - {Ana: "sing me a song", calls: []}
    - {Ana: "fetch me some water", calls: []}
    - {Ana: "stop trailing after me", calls: [stay]}
    - {Ana: "no hard feelings", calls: []}
- scene: Visit 13
  steps:
    - {Ana: "sígueme", calls: [follow]}
    - {Ana: "¿tienes hambre?", calls: []}
    - {Ana: "quédate aquí", calls: [stay]}
- scene: Visit 14
  steps:
    - {Ana: "viens avec moi", calls: [follow]}
    - {Ana: "attends ici", calls: [stay]}
- scene: Visit 15
  steps:
    - {Ana: "we explored the caves together, remember?", calls: []}
    - {Ana: "would you ever leave harrow", calls: []}
    - {Ana: "id love some company on the road, join me?", calls: [follow]}
    - {Ana: "the guard told me to wait", calls: []}
    - {Ana: "*gives wren a dagger* for you", calls: []}
    - {Ana: "ill go on alone from here, you wait", calls: [stay]}
- scene: Visit 16
  steps:
    - {Ana: "is it far to the inn", calls: []}
    - {Ana: "tag along if you like", calls: [follow]}
    - {Ana: "i followed a fox once", calls: []}
    - {Ana: "dont move from this spot", calls: [stay]}
    - {Ana: "lend me a penny", calls: []}
    - {Ana: "off we go, keep up", calls: [follow]}
    - {Ana: "nice cloak", calls: []}
- scene: Visit 17
  steps:
    - {Ana: "have you been waiting long", calls: []}
    - {Ana: "walk with me", calls: [follow]}
    - {Ana: "what do scouts earn", calls: []}
    - {Ana: "attack that barrel", calls: []}
    - {Ana: "im going to stay the night", calls: []}
    - {Ana: "remain here", calls: [stay]}
    - {Ana: "see you around", calls: []}
    - {Ana: "keep your chin up", calls: []}
