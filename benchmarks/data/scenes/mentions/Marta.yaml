- scene: Visit 1
  steps:
    - {Ana: "here, let me pay for the stew", calls: [take_payment]}
    - {Ana: "paying for the ale now, here you go", calls: [take_payment]}
    - {Ana: "id like to settle up for the room", calls: [take_payment]}
    - {Ana: "can i pay for those two ales", calls: [take_payment]}
    - {Ana: "take my money for the stew", calls: [take_payment]}
- scene: Visit 2
  steps:
    - {Ana: "that ale was good, ill pay now", calls: [take_payment]}
    - {Ana: "finished my stew. let me settle up", calls: [take_payment]}
    - {Ana: "heres what i owe for the ale and the stew", calls: [take_payment]}
    - {Ana: "pay for room", calls: [take_payment]}
    - {Ana: "I should like to pay for my ale, please.", calls: [take_payment]}
- scene: Visit 3
  steps:
    - {Ana: "no more ale, just the bill", calls: [take_payment]}
    - {Ana: "time to pay off the 3 ales", calls: [take_payment]}
    - {Ana: "lemme pay for last nights room", calls: [take_payment]}
    - {Ana: "heres a penny for the ale", calls: [take_payment]}
    - {Ana: "the stew was awful but ill pay", calls: [take_payment]}
- scene: Visit 4
  steps:
    - {Ana: "ok paying my tab, it was one ale", calls: [take_payment]}
    - {Ana: "an ale please, and ill pay now", calls: [{serve: {item: ale, count: 1}}, take_payment]}
    - {Ana: "one more stew then ill settle up", calls: [{serve: {item: stew, count: 1}}, take_payment]}
    - {Ana: "two ales and take my money", calls: [{serve: {item: ale, count: 2}}, take_payment]}
    - {Ana: "give me a room, ill pay up front", calls: [{serve: {item: room, count: 1}}, take_payment]}
- scene: Visit 5
  steps:
    - {Ana: "let me pay my tab and then get an ale", calls: [take_payment, {serve: {item: ale, count: 1}}]}
    - {Ana: "stew please, paying now", calls: [{serve: {item: stew, count: 1}}, take_payment]}
    - {Ana: "id like a room and to settle my tab", calls: [{serve: {item: room, count: 1}}, take_payment]}
    - {Ana: "pour me an ale and let me pay", calls: [{serve: {item: ale, count: 1}}, take_payment]}
    - {Ana: "a stew, an ale, and ill pay right away", calls: [{serve: {item: stew, count: 1}}, {serve: {item: ale, count: 1}}, take_payment]}
- scene: Visit 6
  steps:
    - {Ana: "3 ales. heres the money", calls: [{serve: {item: ale, count: 3}}, take_payment]}
    - {Ana: "an ale, ill pay later", calls: [{serve: {item: ale, count: 1}}]}
    - {Ana: "a stew on my tab", calls: [{serve: {item: stew, count: 1}}]}
    - {Ana: "put a room on my tab", calls: [{serve: {item: room, count: 1}}]}
    - {Ana: "two ales, my friend is paying", calls: [{serve: {item: ale, count: 2}}]}
