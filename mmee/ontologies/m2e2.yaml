# The types and roles that the M2E2 benchmark labels (Li et al., ACL 2020).
format: 1
name: m2e2
types:
  Life.Die:
    description: A person dies or is killed.
    triggers: [died, killed, death]
    pictures:
      - a dead body lying on the ground
      - people carrying a coffin at a funeral
      - mourners beside a casket
      - bodies of victims covered with sheets
      - a burial at a grave
    roles:
      Agent: who kills
      Victim: who dies
      Instrument: what is used to kill
      Place: where it happens
    image_roles: [Victim, Agent, Instrument]
  Movement.Transport:
    description: People, weapons or vehicles move or are moved from place to place.
    triggers: [arrive, flee, travel, evacuate]
    pictures:
      - refugees walking with their belongings
      - migrants in a crowded boat
      - people riding on a truck or a bus
      - an injured person being carried away
      - people being evacuated
      - passengers boarding a plane or a train
      - a convoy of vehicles on a road
    roles:
      Agent: who moves others
      Artifact: who or what moves
      Vehicle: what they travel in
      Origin: where they come from
      Destination: where they go
    image_roles: [Agent, Artifact, Vehicle]
  Transaction.Transfer-Money:
    description: Money is paid, given, lent or borrowed, other than for a purchase.
    triggers: [paid, donated, loan]
    pictures:
      - a person handing over cash
      - banknotes changing hands
      - people presenting a donation cheque
    roles:
      Giver: who pays
      Recipient: who is paid
      Money: the money
    image_roles: [Giver, Recipient, Money]
  Conflict.Attack:
    description: Physical violence is used to harm or damage.
    triggers: [attack, war, bombing, shooting]
    pictures:
      - soldiers firing weapons in combat
      - rioters throwing stones in a clash with police
      - an explosion from an airstrike
      - people fighting and beating someone
      - police firing tear gas
    roles:
      Attacker: who attacks
      Target: who or what is attacked
      Instrument: the weapon
      Place: where it happens
    image_roles: [Attacker, Target, Instrument]
  Conflict.Demonstrate:
    description: People gather in public to protest or demand.
    triggers: [protest, march, strike]
    pictures:
      - protesters holding signs
      - a protest march with banners
      - a crowd of demonstrators shouting slogans
      - workers on a picket line
    roles:
      Entity: who demonstrates
      Police: who polices the protest
      Instrument: signs, banners and flags
      Place: where it happens
    image_roles: [Entity, Police, Instrument, Place]
  Contact.Meet:
    description: People come together face to face.
    triggers: [meeting, talks, summit]
    pictures:
      - two people shaking hands
      - officials in talks at a table
      - leaders sitting together at a meeting
    roles:
      Entity: who meets
      Place: where it happens
    image_roles: [Entity]
  Contact.Phone-Write:
    description: People communicate by phone, letter, mail or message.
    triggers: [called, wrote, email]
    pictures:
      - a person talking on a phone
      - a person texting on a mobile phone
      - a person writing a letter
    roles:
      Entity: who communicates
      Instrument: the phone or other means
      Place: where it happens
    image_roles: [Entity, Instrument]
  Justice.Arrest-Jail:
    description: A person is arrested, detained or jailed by authorities.
    triggers: [arrested, detained, jailed]
    pictures:
      - police officers arresting a person
      - a person in handcuffs led away by police
      - prisoners behind bars
      - soldiers detaining a man
    roles:
      Person: who is arrested
      Agent: who arrests
      Instrument: handcuffs or a weapon
      Place: where it happens
    image_roles: [Agent, Person, Instrument]
