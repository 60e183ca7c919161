# The WikiEvents types that are neither in ACE nor like a held-out GENEVA type, with their subtypes merged.
name: wikievents
media: [text]
types:
  Cognitive.IdentifyCategorize:
    description: Someone or something is identified.
    triggers: [identify]
    roles:
      Identifier: who identifies
      IdentifiedObject: who or what is identified
      IdentifiedRole: what it is identified as
      Place: where it happens
  Cognitive.Inspection:
    description: A place or thing is searched or examined.
    triggers: [search, inspection]
    roles:
      Observer: who inspects
      ObservedEntity: what is inspected
      Instrument: what is used
      Place: where it happens
  Conflict.Attack.DetonateExplode:
    description: A bomb goes off.
    triggers: [bombing, explode]
    roles:
      Attacker: who sets it off
      Target: who or what is hit
      ExplosiveDevice: the bomb
      Instrument: what carries or triggers it
      Place: where it happens
  Contact.ThreatenCoerce:
    description: A threat is made.
    triggers: [threat]
    roles:
      Communicator: who makes the threat
      Recipient: who is threatened
  Justice.InvestigateCrime:
    description: A crime is investigated.
    triggers: [investigation]
    roles:
      Investigator: who investigates
      Defendant: the suspect
      Place: where it happens
  Medical.Intervention:
    description: A patient gets medical care.
    triggers: [treat, surgery]
    roles:
      Treater: who gives the care
      Patient: who is treated
      Place: where it happens
