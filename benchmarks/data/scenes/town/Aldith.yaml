- scene: Work
  steps:
    - {Ana: I have a question about the ferry, calls: []}
    - {Ana: "is there anything I can do for you?", calls: give_work}
    - {Ana: what was i meant to fetch, calls: [], says: moonflower}
