name: desk
pick: [Conflict.Demonstrate, Justice.Arrest-Jail]
types:
  Disaster.Flood:
    description: Water covers land that is normally dry.
    triggers: [flood, inundate]
    roles:
      Place: what is flooded
      Time: when it happens
