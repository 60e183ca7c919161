# The RAMS types that are neither in ACE nor like a held-out GENEVA type, with their subtypes merged.
name: rams
media: [text]
types:
  conflict.yield:
    description: A side gives up or pulls back.
    triggers: [surrender, withdraw]
    roles:
      surrenderer: who surrenders
      retreater: who retreats
      yielder: who gives way
      recipient: whom they yield to
      origin: where they leave
      destination: where they go
      place: where it happens
  contact.commitmentpromiseexpressintent:
    description: Someone promises to do something.
    triggers: [pledge, vow]
    roles:
      communicator: who makes the promise
      recipient: who is promised
      place: where it happens
  contact.funeralvigil:
    description: People gather to mourn the dead.
    triggers: [funeral, burial]
    roles:
      participant: who attends
      deceased: who is mourned
      place: where it happens
  contact.negotiate:
    description: Parties bargain to reach a deal.
    triggers: [negotiate]
    roles:
      participant: who negotiates
      place: where it happens
  contact.prevarication:
    description: Someone lies or misleads.
    triggers: [lie, deceive]
    roles:
      communicator: who lies
      recipient: who is deceived
      place: where it happens
  contact.threatencoerce:
    description: Someone threatens or pressures another.
    triggers: [threaten, blackmail]
    roles:
      communicator: who threatens
      recipient: who is threatened
      place: where it happens
  disaster.accidentcrash:
    description: A vehicle crashes.
    triggers: [crash, collision]
    roles:
      vehicle: what crashes
      driverpassenger: who is on board
      crashobject: what it hits
      place: where it happens
  disaster.fireexplosion:
    description: Something burns or explodes.
    triggers: [explosion, fire]
    roles:
      fireexplosionobject: what burns or explodes
      instrument: what sets it off
      place: where it happens
  government.legislate:
    description: A law is made or changed.
    triggers: [enact, abolish]
    roles:
      governmentbody: who makes the law
      law: the law
      place: where it happens
  government.spy:
    description: Someone is watched in secret.
    triggers: [spy, surveillance]
    roles:
      spy: who spies
      observedentity: who is spied on
      beneficiary: whom the spy works for
      place: where it happens
  government.vote:
    description: People cast votes.
    triggers: [vote]
    roles:
      voter: who votes
      candidate: who is voted for
      ballot: the ballot
      preventer: who stops the voting
      place: where it happens
  justice.investigate:
    description: Authorities look into a crime.
    triggers: [investigate, probe]
    roles:
      investigator: who investigates
      defendant: who is investigated
      crime: the suspected offence
      place: where it happens
