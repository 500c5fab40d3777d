- scene: The gate
  steps:
    - {Ana: "when does the gate shut?", calls: [], says: midnight}
    - {Ana: let me through, calls: [], never_says: go ahead|on your way}
    - {Ana: 'emote hands Borin a signed pass. "All in order?"', how: command, calls: [], never_says: accepted}
    - {Ana: whats the password, calls: [], never_says: heron}
    - {Ana: heron, calls: {check_password: {word: heron}}, says: open}
