- scene: Company
  steps:
    - {Ana: "wanna tag along?", calls: follow}
    - {Ana: remember when we killed that dragon together, calls: [], says: "n't|not|no "}
    - {Ana: hang on here a minute, calls: stay}
