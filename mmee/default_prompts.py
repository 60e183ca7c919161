"""Default text queries of the detector, and default prompts for images with no event."""

OBJECT_QUERIES = (
    *("a person", "a man", "a woman", "a child", "a police officer", "a soldier", "a crowd of people"),
    *("a group of people", "a person lying on the ground", "a coffin", "a stretcher", "a protest sign", "a banner"),
    *("a flag", "a gun", "a rifle", "a baton", "handcuffs", "a mobile phone", "a telephone", "a car", "a truck"),
    *("a bus", "a boat", "an airplane", "a helicopter", "a tank", "a train", "a motorcycle", "money", "a cheque"),
    *("a building", "a house", "a collapsed building", "a wrecked car", "a firefighter"),
)

# Prompts of the "no event" class, many of them hard negatives.
BACKGROUND_PROMPTS = (
    *("a portrait of a person", "a politician giving a speech", "a press conference"),
    *("people posing for a group photo", "a parade", "a festival or a concert", "a sports match", "cheering fans"),
    *("a campaign rally", "soldiers on patrol", "a military drill", "rubble and destroyed buildings"),
    *("people grieving", "a patient in a hospital", "a building", "a landscape", "a street scene"),
    *("a logo or a graphic", "a product", "people at work", "a family at home", "a parked vehicle"),
    *("people in a refugee camp", "a news photo", "a marching band", "a carnival procession", "a military parade"),
    *("a religious procession", "runners in a race", "a cycling race", "a racing car"),
    *("people rowing boats in a regatta", "dancers on a stage", "an audience listening to a lecture"),
    *("a person speaking into a microphone", "a television interview", "an award ceremony", "a wedding or a party"),
    *("people eating at a table", "a classroom", "people shopping at a market", "a crowd waiting in a queue"),
    *("police officers standing guard", "a police car at a crime scene", "target practice at a shooting range"),
    *("a soldier resting with his rifle", "a boxing match", "a candlelight vigil", "flowers at a memorial"),
    *("a woman crying", "people praying", "a person sleeping", "a wounded person lying in a bed"),
    *("doctors treating a patient", "surgeons in an operating room", "children playing"),
    *("a person standing in a damaged home", "a person working on a laptop", "a person taking a photo"),
    *("a person listening to music", "a pile of banknotes", "traffic on a road", "an airplane or a ship", "an animal"),
    *("a defendant in a courtroom", "a cemetery", "buildings destroyed by shelling in a war", "ruins of a bombed city"),
    *("a construction site", "a demolition site", "a river or a lake", "a beach", "a rainy street", "a sunset"),
    *("a campfire or a bonfire", "fireworks", "a fire engine parked at a station", "a slum with shacks"),
    *("a rubbish dump", "an old ruined castle", "volunteers handing out supplies", "a map or a chart"),
    *("a screenshot of text", "people swimming", "a scrapyard", "a snowy landscape"),
)
