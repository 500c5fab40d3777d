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
