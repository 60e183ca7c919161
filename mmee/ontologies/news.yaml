# The types of `ace`, and 34 more that news reports need. text/labels/GUIDE.md has their conventions.
format: 1
name: news
extends: ace
types:
  Personnel.Elect:  # as in `ace`, and also found in images
    description: An election for an office is held or won.
    triggers: [election, elected]
    pictures:
      - a voter casting a ballot
      - a hand putting a ballot paper into a ballot box
      - voters at a polling station
      - people in voting booths
      - voters queuing to vote
      - election workers counting ballots
    roles:
      Person: who is elected
      Entity: who votes
      Position: the job or office
      Place: where it happens
      Time: when it happens
    image_roles: [Entity]
  Disaster.Fire:
    description: A building, vehicle or land burns.
    triggers: [fire, blaze, wildfire, burned]
    pictures:
      - a building on fire
      - a wildfire burning a forest
      - firefighters fighting a blaze
      - a car in flames
      - thick smoke rising from a fire
      - the charred ruins of a house that burned down
      - a neighborhood destroyed by a wildfire, covered in ash
      - burned-out cars after a fire
      - an aircraft dropping water on a wildfire
      - flames on a hillside at night
    roles:
      Affected: what burns
      Responder: who fights the fire
      Cause: what causes it
      Place: where it happens
      Time: when it happens
    image_roles: [Affected, Responder]
  Disaster.Flood:
    description: Water covers land that is normally dry.
    triggers: [flood, inundated, tsunami]
    pictures:
      - a flooded street
      - people wading through floodwater
      - houses submerged in a flood
      - cars stranded in floodwater
      - an aerial view of a flooded town
      - a boat on a flooded street
      - a river that has burst its banks
      - a flooded room
      - a road washed away by a flood
    roles:
      Affected: who or what is flooded
      Responder: who fights it or clears up
      Cause: what causes it
      Place: where it happens
      Time: when it happens
    image_roles: [Affected, Responder]
  Disaster.Earthquake:
    description: An earthquake shakes an area.
    triggers: [earthquake, quake, aftershock]
    pictures:
      - a building collapsed in an earthquake
      - rescuers searching the rubble after an earthquake
      - people standing among earthquake ruins
      - a road cracked by an earthquake
      - a car crushed by rubble in an earthquake
      - cracked walls and fallen bricks after an earthquake
      - an apartment block damaged by an earthquake
    roles:
      Affected: who or what is hit
      Responder: who clears up
      Magnitude: how strong it is
      Place: where it happens
      Time: when it happens
    image_roles: [Affected, Responder]
  Disaster.Storm:
    description: Violent wind, rain, hail or snow hits an area.
    triggers: [storm, hurricane, tornado, blizzard]
    pictures:
      - houses destroyed by a hurricane
      - trees uprooted by a storm
      - palm trees bending in a hurricane
      - a roof torn off by the wind
      - power lines downed by a storm
      - a tornado
      - debris of homes flattened by a tornado
      - huge storm waves hitting the shore
      - boats wrecked by a hurricane
      - a satellite image of a hurricane
      - a street in a blizzard
    roles:
      Affected: who or what is hit
      Responder: who clears up
      Name: the name of the storm
      Place: where it happens
      Time: when it happens
    image_roles: [Affected, Responder]
  Disaster.Landslide:
    description: Earth, rock or snow slides down a slope.
    triggers: [landslide, mudslide, avalanche]
    roles:
      Affected: who or what is hit
      Responder: who clears up
      Cause: what causes it
      Place: where it happens
      Time: when it happens
  Disaster.Eruption:
    description: A volcano erupts.
    triggers: [eruption, erupted]
    roles:
      Volcano: the volcano
      Affected: who or what is hit
      Place: where it happens
      Time: when it happens
  Disaster.Extreme-Weather:
    description: A drought, a heat wave or a cold wave affects an area.
    triggers: [drought, heatwave]
    roles:
      Affected: who or what is hit
      Place: where it happens
      Time: when it happens
  Disaster.Rescue:
    description: People or animals are saved from danger.
    triggers: [rescued, saved]
    pictures:
      - rescuers pulling a survivor from the rubble
      - rescue workers searching ruins for survivors
      - flood victims being rescued by boat
      - a rescuer carrying a person to safety
      - a helicopter winching a person to safety
      - rescuers carrying a victim on a stretcher
      - people being pulled from the sea by rescuers
      - a person rescuing an animal from floodwater
    roles:
      Rescuer: who saves them
      Victim: who is saved
      Vehicle: the boat, aircraft or other vehicle used
      Place: where it happens
      Time: when it happens
    image_roles: [Rescuer, Victim, Vehicle]
  Accident.Crash:
    description: A vehicle crashes, collides, derails or sinks by accident.
    triggers: [crash, collision, derailed, capsized]
    pictures:
      - a wrecked car after a road accident
      - two cars that have collided
      - an overturned truck or bus
      - a derailed train
      - the wreckage of a crashed airplane
      - emergency workers at a car crash
      - a motorcycle lying on the road after a crash
      - a capsized ship
    roles:
      Vehicle: the vehicle that crashes
      Affected: who is aboard, or who or what is hit
      Cause: what causes it
      Responder: who attends the scene
      Place: where it happens
      Time: when it happens
    image_roles: [Vehicle, Responder]
  Accident.Explosion:
    description: Something explodes by accident.
    triggers: [explosion, blast]
    roles:
      Artifact: what explodes
      Affected: who or what is hit
      Cause: what causes it
      Place: where it happens
      Time: when it happens
  Accident.Collapse:
    description: A building, bridge, mine or other structure falls down.
    triggers: [collapsed, cave-in]
    roles:
      Artifact: what collapses
      Affected: who or what is hit
      Cause: what causes it
      Place: where it happens
      Time: when it happens
  Health.Outbreak:
    description: A disease spreads or infects people or animals.
    triggers: [outbreak, epidemic, infected]
    roles:
      Disease: the illness
      Victim: who is infected
      Place: where it happens
      Time: when it happens
  Life.Disappear:
    description: A person, aircraft or vessel goes missing.
    triggers: [missing, disappeared]
    roles:
      Entity: who or what is missing
      Place: where it happens
      Time: when it happens
  Crime.Kidnap:
    description: A person is abducted or held hostage.
    triggers: [kidnapped, abduction]
    roles:
      Agent: who abducts
      Victim: who is abducted
      Place: where it happens
      Time: when it happens
  Crime.Cyber-Attack:
    description: A computer system or account is hacked or attacked.
    triggers: [hacked, cyberattack, breach]
    roles:
      Attacker: who hacks
      Target: who or what is hacked
      Place: where it happens
      Time: when it happens
  Crime.Fraud:
    description: Money or advantage is gained by deceit, bribery or embezzlement.
    triggers: [fraud, scam, bribery]
    roles:
      Agent: who commits it
      Victim: who is defrauded
      Money: the amount
      Place: where it happens
      Time: when it happens
  Justice.Investigate:
    description: Authorities investigate a matter, or search premises for evidence.
    triggers: [investigation, probe, inquiry]
    roles:
      Investigator: who investigates
      Suspect: who is investigated
      Matter: what is investigated
      Place: where it happens
      Time: when it happens
  Justice.Accuse:
    description: Someone is accused of or blamed for wrongdoing, short of a formal charge.
    triggers: [accused, allegation, blamed]
    roles:
      Accuser: who accuses
      Defendant: who is accused
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Rule:
    description: A court decides a matter, or upholds or overturns a decision.
    triggers: [ruled, overturned, upheld]
    roles:
      Adjudicator: the judge or court
      Matter: what is decided
      Entity: whom the ruling concerns
      Place: where it happens
      Time: when it happens
  Government.Legislate:
    description: A law or decree is proposed, voted on, passed, signed, vetoed or repealed.
    triggers: [passed, enacted, vetoed]
    roles:
      Agent: who acts on the law
      Law: the law, bill or decree
      Place: where it happens
      Time: when it happens
  Government.Ban:
    description: An authority forbids something or bars someone.
    triggers: [banned, prohibited, barred]
    roles:
      Agent: who bans
      Target: who or what is banned
      Place: where it happens
      Time: when it happens
  Government.Sanction:
    description: Sanctions, an embargo or tariffs are imposed.
    triggers: [sanctions, embargo, tariffs]
    roles:
      Agent: who imposes them
      Target: whom they target
      Place: where it happens
      Time: when it happens
  Contact.Agree:
    description: Parties reach or sign an agreement.
    triggers: [agreed, deal, treaty]
    roles:
      Entity: who agrees
      Matter: what is agreed
      Place: where it happens
      Time: when it happens
  Conflict.Ceasefire:
    description: Warring parties stop fighting.
    triggers: [ceasefire, truce]
    roles:
      Entity: who stops fighting
      Place: where it happens
      Time: when it happens
  Transaction.Aid:
    description: Humanitarian supplies or relief are provided.
    triggers: [aid, relief]
    roles:
      Giver: who provides it
      Recipient: who receives it
      Artifact: the supplies
      Place: where it happens
      Time: when it happens
  Business.Recall:
    description: A product is withdrawn as faulty or unsafe.
    triggers: [recall, recalled]
    roles:
      Org: who recalls it
      Artifact: what is recalled
      Cause: the fault
      Place: where it happens
      Time: when it happens
  Business.Launch:
    description: A new product, service, work or facility is released or opened.
    triggers: [launched, unveiled, released]
    roles:
      Agent: who launches it
      Artifact: what is launched
      Place: where it happens
      Time: when it happens
  Economy.Change:
    description: A price, market, profit, rate or other economic figure rises or falls.
    triggers: [rose, fell, surge, cut]
    roles:
      Indicator: what rises or falls
      Amount: by how much, or to what
      Agent: who raises or lowers it
      Place: where it happens
      Time: when it happens
  Service.Disrupt:
    description: A service, route, facility or scheduled event is cancelled, halted, delayed or cut off.
    triggers: [cancelled, outage, closed, suspended]
    roles:
      Affected: what is cancelled, halted or cut off
      Agent: who halts it
      Cause: what causes it
      Place: where it happens
      Time: when it happens
  Sport.Compete:
    description: A match, race or tournament is won, lost or drawn.
    triggers: [won, beat, defeat]
    roles:
      Winner: who wins
      Loser: who loses
      Contest: the match, race or title
      Place: where it happens
      Time: when it happens
  Culture.Award:
    description: A prize or an honour is given.
    triggers: [awarded, honored]
    roles:
      Recipient: who is honoured
      Giver: who gives it
      Prize: the prize
      Place: where it happens
      Time: when it happens
  Statement.Criticize:
    description: Someone publicly criticises or condemns.
    triggers: [criticized, condemned, slammed]
    roles:
      Speaker: who criticises
      Target: who or what is criticised
      Place: where it happens
      Time: when it happens
  Statement.Warn:
    description: Someone issues a warning or a threat.
    triggers: [warned, threatened]
    roles:
      Speaker: who warns or threatens
      Target: who is warned or threatened
      Place: where it happens
      Time: when it happens
  Statement.Demand:
    description: Someone publicly demands or urges an action.
    triggers: [urged, demanded]
    roles:
      Speaker: who demands
      Target: who is urged to act
      Place: where it happens
      Time: when it happens
