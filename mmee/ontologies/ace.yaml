# The 33 event types of ACE 2005. The eight with pictures are also found in images.
format: 1
name: ace
types:
  Life.Be-Born:
    description: A person is born.
    triggers: [born, birth]
    roles:
      Person: who is born
      Place: where it happens
      Time: when it happens
  Life.Marry:
    description: People marry.
    triggers: [married, wedding]
    roles:
      Person: who marries
      Place: where it happens
      Time: when it happens
  Life.Divorce:
    description: People divorce.
    triggers: [divorced, divorce]
    roles:
      Person: who divorces
      Place: where it happens
      Time: when it happens
  Life.Injure:
    description: A person is physically hurt.
    triggers: [injured, wounded]
    roles:
      Agent: who causes the injury
      Victim: who is hurt
      Instrument: what causes the injury
      Place: where it happens
      Time: when it happens
  Life.Die:
    description: A person dies or is killed.
    triggers: [died, killed, death]
    pictures:
      - a dead body lying on the ground
      - people carrying a coffin at a funeral
      - mourners beside a casket
      - bodies of victims covered with sheets
      - a burial at a grave
      - a corpse in a pool of blood
      - body bags in a morgue
      - relatives weeping over the body of a dead person
      - a flag-draped coffin
      - a funeral procession
      - a mass grave with corpses
      - people carrying a dead body wrapped in a shroud
    roles:
      Agent: who kills
      Victim: who dies
      Instrument: what is used to kill
      Place: where it happens
      Time: when it happens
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
      - rescuers carrying a person on a stretcher
      - migrants crossing a river or a border
      - people fleeing on foot
      - flood victims being rescued by boat
      - migrants riding on a freight train
      - workers loading or unloading cargo
      - passengers looking out of a bus window
      - soldiers riding on an armoured vehicle
      - people stepping off an aircraft
    roles:
      Agent: who moves others
      Artifact: who or what moves
      Vehicle: what they travel in
      Origin: where they come from
      Destination: where they go
      Time: when it happens
    image_roles: [Agent, Artifact, Vehicle]
  Transaction.Transfer-Ownership:
    description: Goods, property or a company are bought, sold, given, seized or stolen.
    triggers: [bought, sold, seized]
    roles:
      Buyer: who gets it
      Seller: who loses it
      Artifact: what changes hands
      Beneficiary: who benefits
      Price: what it costs
      Place: where it happens
      Time: when it happens
  Transaction.Transfer-Money:
    description: Money is paid, given, lent or borrowed, other than for a purchase.
    triggers: [paid, donated, loan]
    pictures:
      - a person handing over cash
      - banknotes changing hands
      - people presenting a donation cheque
      - people holding a giant cheque
      - a customer paying a vendor
    roles:
      Giver: who pays
      Recipient: who is paid
      Beneficiary: who benefits
      Money: the money
      Place: where it happens
      Time: when it happens
    image_roles: [Giver, Recipient, Money]
  Business.Start-Org:
    description: An organisation is founded.
    triggers: [founded, established]
    roles:
      Agent: who founds it
      Org: what is founded
      Place: where it happens
      Time: when it happens
  Business.Merge-Org:
    description: Organisations merge.
    triggers: [merger, merged]
    roles:
      Org: what merges
      Place: where it happens
      Time: when it happens
  Business.Declare-Bankruptcy:
    description: Bankruptcy is declared.
    triggers: [bankruptcy, bankrupt]
    roles:
      Org: who goes bankrupt
      Place: where it happens
      Time: when it happens
  Business.End-Org:
    description: An organisation ceases to exist.
    triggers: [dissolved, closed]
    roles:
      Org: what ceases to exist
      Place: where it happens
      Time: when it happens
  Conflict.Attack:
    description: Physical violence is used to harm or damage.
    triggers: [attack, war, bombing, shooting]
    pictures:
      - soldiers firing weapons in combat
      - rioters throwing stones in a clash with police
      - an explosion from an airstrike
      - people fighting and beating someone
      - police firing tear gas
      - police beating a protester with batons
      - a protester throwing a molotov cocktail
      - artillery firing a shell
      - a gunman aiming a rifle in a street battle
      - protesters scuffling with riot police
      - a water cannon hitting protesters
      - a fist fight
      - smoke rising from a bombed city
      - rioters smashing a car
    roles:
      Attacker: who attacks
      Target: who or what is attacked
      Instrument: the weapon
      Place: where it happens
      Time: when it happens
    image_roles: [Attacker, Target, Instrument]
  Conflict.Demonstrate:
    description: People gather in public to protest or demand.
    triggers: [protest, march, strike]
    pictures:
      - protesters holding signs
      - a protest march with banners
      - a crowd of demonstrators shouting slogans
      - workers on a picket line
      - a sit-in protest
      - a protester raising a fist
      - a protester with a megaphone
      - demonstrators facing a line of riot police
      - a huge crowd of protesters waving flags
      - a lone activist holding a placard
    roles:
      Entity: who demonstrates
      Police: who polices the protest
      Instrument: signs, banners and flags
      Place: where it happens
      Time: when it happens
    image_roles: [Entity, Police, Instrument]
  Contact.Meet:
    description: People come together face to face.
    triggers: [meeting, talks, summit]
    pictures:
      - two people shaking hands
      - officials in talks at a table
      - leaders sitting together at a meeting
      - a business meeting in a conference room
      - two politicians talking face to face
      - delegations facing each other across a table
      - people greeting each other
      - a group discussion around a table
    roles:
      Entity: who meets
      Place: where it happens
      Time: when it happens
    image_roles: [Entity]
  Contact.Phone-Write:
    description: People communicate by phone, letter, mail or message.
    triggers: [called, wrote, email]
    pictures:
      - a person talking on a phone
      - a person texting on a mobile phone
      - a person writing a letter
      - a person holding a telephone to their ear
      - hands typing on a smartphone
      - a person looking at their phone
    roles:
      Entity: who communicates
      Instrument: the phone or other means
      Place: where it happens
      Time: when it happens
    image_roles: [Entity, Instrument]
  Personnel.Start-Position:
    description: A person starts a job or office.
    triggers: [appointed, hired]
    roles:
      Person: who starts
      Entity: the employer
      Position: the job or office
      Place: where it happens
      Time: when it happens
  Personnel.End-Position:
    description: A person leaves or loses a job or office.
    triggers: [resigned, fired, retire]
    roles:
      Person: who leaves
      Entity: the employer
      Position: the job or office
      Place: where it happens
      Time: when it happens
  Personnel.Nominate:
    description: A person is proposed for an office.
    triggers: [nominated, nomination]
    roles:
      Person: who is proposed
      Agent: who proposes
      Position: the job or office
      Place: where it happens
      Time: when it happens
  Personnel.Elect:
    description: An election for an office is held or won.
    triggers: [election, elected]
    roles:
      Person: who is elected
      Entity: who votes
      Position: the job or office
      Place: where it happens
      Time: when it happens
  Justice.Arrest-Jail:
    description: A person is arrested, detained or jailed by authorities.
    triggers: [arrested, detained, jailed]
    pictures:
      - police officers arresting a person
      - a person in handcuffs led away by police
      - prisoners behind bars
      - soldiers detaining a man
      - police pinning a man to the ground
      - police dragging away a protester
      - blindfolded detainees with their hands tied
      - inmates in a prison cell
      - a suspect being put into a police van
      - a suspect escorted by officers
    roles:
      Person: who is arrested
      Agent: who arrests
      Crime: the offence
      Instrument: handcuffs or a weapon
      Place: where it happens
      Time: when it happens
    image_roles: [Agent, Person, Instrument]
  Justice.Release-Parole:
    description: A person is let out of custody.
    triggers: [released, freed]
    roles:
      Person: who is released
      Entity: who releases
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Trial-Hearing:
    description: A trial or court hearing is held.
    triggers: [trial, hearing]
    roles:
      Defendant: who is accused
      Prosecutor: who prosecutes
      Adjudicator: the judge or court
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Charge-Indict:
    description: A person or organisation is formally charged.
    triggers: [charged, indicted]
    roles:
      Defendant: who is accused
      Prosecutor: who prosecutes
      Adjudicator: the judge or court
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Sue:
    description: A civil suit is brought.
    triggers: [sued, lawsuit]
    roles:
      Plaintiff: who sues
      Defendant: who is sued
      Adjudicator: the judge or court
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Convict:
    description: A defendant is found guilty or pleads guilty.
    triggers: [convicted, guilty]
    roles:
      Defendant: who is accused
      Adjudicator: the judge or court
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Sentence:
    description: A court passes a sentence.
    triggers: [sentenced]
    roles:
      Defendant: who is accused
      Adjudicator: the judge or court
      Crime: the offence
      Sentence: the punishment
      Place: where it happens
      Time: when it happens
  Justice.Fine:
    description: A fine is imposed.
    triggers: [fined]
    roles:
      Entity: who is fined
      Adjudicator: the judge or court
      Money: the amount
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Execute:
    description: A state puts a person to death.
    triggers: [executed, hanged]
    roles:
      Person: who is executed
      Agent: who executes
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Extradite:
    description: A person is handed to another jurisdiction.
    triggers: [extradited, extradition]
    roles:
      Person: who is extradited
      Agent: who extradites
      Origin: where they come from
      Destination: where they go
      Crime: the offence
      Time: when it happens
  Justice.Acquit:
    description: A defendant is found not guilty.
    triggers: [acquitted, cleared]
    roles:
      Defendant: who is accused
      Adjudicator: the judge or court
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Appeal:
    description: A ruling is appealed.
    triggers: [appeal, appealed]
    roles:
      Defendant: who is accused
      Prosecutor: who prosecutes
      Adjudicator: the judge or court
      Crime: the offence
      Place: where it happens
      Time: when it happens
  Justice.Pardon:
    description: A pardon or commutation is granted.
    triggers: [pardoned, commuted]
    roles:
      Defendant: who is accused
      Adjudicator: who pardons
      Crime: the offence
      Place: where it happens
      Time: when it happens
