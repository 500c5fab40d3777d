- scene: Visit 1
  steps:
    - {Ana: "cool cloak, who patched it", calls: []}
    - {Ana: "wanna tag along", calls: [follow]}
    - {Ana: "whats the furthest youve ever been", calls: []}
    - {Ana: "stay here a sec, i need to do this alone", calls: [stay]}
    - {Ana: "thanks pal", calls: []}
- scene: Visit 2
  steps:
    - {Ana: "a dog followed me all the way here lol", calls: []}
    - {Ana: "folow me", calls: [follow]}
    - {Ana: "can you climb that wall", calls: []}
    - {Ana: "*hums a tune*", calls: []}
    - {Ana: "ok quit trailing me, i need some space", calls: [stay]}
- scene: Visit 3
  steps:
    - {Ana: "do you get paid for scouting", calls: []}
    - {Ana: "i could use some company, youre coming with me", calls: [follow]}
    - {Ana: "how long do people usually stay in harrow", calls: []}
    - {Ana: "dont wander off", calls: []}
    - {Ana: "alright this is where we part ways, you stop here", calls: [stay]}
- scene: Visit 4
  steps:
    - {Ana: "ven conmigo", calls: [follow]}
    - {Ana: "thats all the spanish i know", calls: []}
    - {Ana: "got a spare knife i can have", calls: []}
    - {Ana: "attends ici s'il te plaît", calls: [stay]}
    - {Ana: "you look tired", calls: []}
- scene: Visit 5
  steps:
    - {Ana: "you came with me to the mountains last year", calls: []}
    - {Ana: "maybe some other day we can travel together", calls: []}
    - {Ana: "which way is the inn", calls: []}
    - {Ana: "*waves for wren to come along*", calls: [follow]}
    - {Ana: "mind the puddle", calls: []}
- scene: Visit 6
  steps:
    - {Ana: "cmon kid, were going to the gate", calls: [follow]}
    - {Ana: "wait what was the guards name", calls: []}
    - {Ana: "teach me to whistle like that", calls: []}
    - {Ana: "wiat here till i get back", calls: [stay]}
    - {Ana: "i mean it about the whistling tho", calls: []}
- scene: Visit 7
  steps:
    - {Ana: "are you scared of anything", calls: []}
    - {Ana: "would you walk with me for a bit?", calls: [follow]}
    - {Ana: "i cant follow what youre saying, slow down", calls: []}
    - {Ana: "sing us something", calls: []}
    - {Ana: "dont follow me any more ok", calls: [stay]}
