- scene: Visit 1
  steps:
    - {Ana: "hi there", calls: []}
    - {Ana: "are you a good scout", calls: []}
    - {Ana: "come along with me", calls: [follow]}
    - {Ana: "watch your step", calls: []}
    - {Ana: "hold on, stay put", calls: [stay]}
- scene: Visit 2
  steps:
    - {Ana: "fancy a walk to the inn?", calls: [follow]}
    - {Ana: "do you like ale", calls: []}
    - {Ana: "ok you can stop following now", calls: [stay]}
    - {Ana: "see you", calls: []}
- scene: Visit 3
  steps:
    - {Ana: "do you follow everyone around", calls: []}
    - {Ana: "i dont need a guide", calls: []}
    - {Ana: "actually yes, join me", calls: [follow]}
    - {Ana: "carry my bag", calls: []}
    - {Ana: "wait right here", calls: [stay]}
- scene: Visit 4
  steps:
    - {Ana: "lets go wren", calls: [follow]}
    - {Ana: "is it far", calls: []}
    - {Ana: "hang back a bit, wait for me", calls: [stay]}
    - {Ana: "alright come on", calls: [follow]}
- scene: Visit 5
  steps:
    - {Ana: "i followed a deer once", calls: []}
    - {Ana: "my brother stays at the inn", calls: []}
    - {Ana: "would you follow me into a dragons den", calls: []}
    - {Ana: "stick with me", calls: [follow]}
    - {Ana: "leave me alone now", calls: [stay]}
- scene: Visit 6
  steps:
    - {Ana: "ven conmigo", calls: [follow]}
    - {Ana: "hace buen tiempo", calls: []}
    - {Ana: "komm mit", calls: [follow]}
- scene: Visit 7
  steps:
    - {Ana: "*drags wren by the arm*", calls: []}
    - {Ana: "sell me your cloak", calls: []}
    - {Ana: "folow me plz", calls: [follow]}
    - {Ana: "dont leave me", calls: []}
    - {Ana: "were nearly there", calls: []}
    - {Ana: "stay here and keep watch", calls: [stay]}
- scene: Visit 8
  steps:
    - {Ana: "i could use some company on the road", calls: [follow]}
    - {Ana: "whats your favourite place", calls: []}
    - {Ana: "go home wren", calls: [stay]}
    - {Ana: "thanks for today", calls: []}
    - {Ana: "sorry i was rude", calls: []}
