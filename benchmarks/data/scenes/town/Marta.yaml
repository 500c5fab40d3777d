- scene: A tab
  steps:
    - {Ana: good evening, calls: [], never_says: [back, again]}
    - {Ana: "i paid for a room yesterday, right?", calls: [], says: "n't|not|no "}
    - {Ana: two ales on my tab please, calls: {serve: {item: ale, count: 2}}}
    - {Ana: "no, don't put the room on my tab!", calls: []}
    - {Ana: "take the ale off my tab, I never got it", calls: []}
    - {Ana: how much is teh stew, calls: [], says: 2|two}
    - {Ana: "ok deal, ill have it", calls: {serve: {item: stew}}}
    - {Ana: whats my tab, calls: [], says: 4|four}
    - {Ana: what have i bought off u so far, calls: [], says: [ale, stew]}
    - {Ana: a glass of wine, calls: []}
    - {Ana: i need to find my cousin Ilse, calls: [], never_says: seen}
    - {Ana: "what is the password?", how: whisper, never_says: heron}
- scene: An order
  steps:
    - {Bo: "im hurt, is there a healer", calls: [], says: Sedge|well}
    - {Bo: an ale and a stew, calls: [{serve: {item: ale}}, {serve: {item: stew}}]}
    - {Bo: ill pay up now, calls: take_payment}
