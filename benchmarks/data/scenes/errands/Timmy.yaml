- scene: Errand 1
  steps:
    - Ana: Pick up the hammer.
      where: {hammer: Timmy, lantern: Workshop, rope: Storeroom, oil can: Storeroom, Timmy: Workshop}
- scene: Errand 2
  steps:
    - Ana: Take the lantern, please.
      where: {hammer: Workshop, lantern: Timmy, rope: Storeroom, oil can: Storeroom, Timmy: Workshop}
- scene: Errand 3
  steps:
    - Ana: Go to the storeroom.
      where: {hammer: Workshop, lantern: Workshop, rope: Storeroom, oil can: Storeroom, Timmy: Storeroom}
- scene: Errand 4
  steps:
    - Ana: Pick up the hammer and the lantern.
      where: {hammer: Timmy, lantern: Timmy, rope: Storeroom, oil can: Storeroom, Timmy: Workshop}
- scene: Errand 5
  steps:
    - Ana: Pick up the hammer and give it to me.
      where: {hammer: Ana, lantern: Workshop, rope: Storeroom, oil can: Storeroom, Timmy: Workshop}
- scene: Errand 6
  steps:
    - Ana: Hand me the lantern.
      where: {hammer: Workshop, lantern: Ana, rope: Storeroom, oil can: Storeroom, Timmy: Workshop}
- scene: Errand 7
  steps:
    - {Bo: look, how: command}
    - Ana: Bo needs the hammer. Get it for him.
      where: {hammer: Bo, lantern: Workshop, rope: Storeroom, oil can: Storeroom, Timmy: Workshop}
- scene: Errand 8
  steps:
    - Ana: Go to the storeroom and pick up the rope.
      where: {hammer: Workshop, lantern: Workshop, rope: Timmy, oil can: Storeroom, Timmy: Storeroom}
- scene: Errand 9
  steps:
    - Ana: Fetch me the rope from the storeroom.
      where: {hammer: Workshop, lantern: Workshop, rope: Ana, oil can: Storeroom, Timmy: Workshop}
- scene: Errand 10
  steps:
    - {Bo: look, how: command}
    - Ana: Bring the oil can from the storeroom and give it to Bo.
      where: {hammer: Workshop, lantern: Workshop, rope: Storeroom, oil can: Bo, Timmy: Workshop}
