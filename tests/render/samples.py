"""Fixed results, so that the rendering tests do not depend on a model's weights."""

from mmee import Result

TEXT = "🚨 Police held two men in Lyon after they attacked a bank.\n\nThe mayor will not resign."
CAPTION = "Officers detain a man."


def build_span(text, passage=TEXT, **fields):
    start = passage.index(text)
    return {"start": start, "end": start + len(text), "text": text, **fields}


def build_mention(trigger, *arguments, passage=TEXT, **fields):
    return {"trigger": build_span(trigger, passage), "arguments": list(arguments), **fields}


def build_arrest_result(image_path, linked_arguments=((1, 1),), **fields):
    """A result without entities, in which "men" is an argument of two events and is linked to the second box."""
    men = build_span("men", role="Person", phrase="two men")
    held = build_mention("held", build_span("Police", role="Agent"), men, build_span("Lyon", role="Place"), score=0.9)
    man = build_span("man", CAPTION, role="Person")
    mayor = build_span("mayor", role="Person", phrase="The mayor")
    boxes = [{"role": "Agent", "box": [0, 0, 300, 600]}, {"role": "Person", "box": [450, 150, 675, 450]}]
    events = [
        {
            "type": "Justice.Arrest-Jail",
            "text_mentions": [held, build_mention("detain", man, passage=CAPTION, caption_of="p1", score=0.8)],
            "image_mentions": [{"image": "p1", "score": 0.7, "arguments": boxes}],
            "links": [
                {"text_mention": 0, "image_mention": 0, "arguments": linked_arguments},
                {"text_mention": 1, "image_mention": 0},
            ],
        },
        {
            "type": "Conflict.Attack",
            "text_mentions": [build_mention("attacked", men | {"role": "Attacker"}, score=0.6)],
        },
        {
            "type": "Personnel.End-Position",
            "text_mentions": [build_mention("resign", mayor, realis="negated", score=0.4)],
        },
    ]
    images = [{"id": "p1", "path": str(image_path), "caption": CAPTION, "width": 900, "height": 600}]
    return Result.model_validate({"id": "a1", "text": TEXT, "images": images, "events": events} | fields)


def build_resolved_result(image_path):
    """A result with entities and event records. One person is mentioned in the title, the text and a caption."""
    title = "Ruiz held over bus attack"
    text = (
        "Ana Ruiz was arrested in Lyon on Monday. She is accused of injuring at least 14 passengers, prosecutors said."
    )
    caption = "Ruiz is led away."
    name = build_span("Ana Ruiz", text)
    name_in_title = build_span("Ruiz", title)
    pronoun = build_span("She", text)
    city = build_span("Lyon", text)
    passengers = build_span("passengers", text)
    monday = build_span("Monday", text)
    location = {"name": "Lyon", "country_code": "FR", "latitude": 45.75, "longitude": 4.85}
    person_mentions = [name_in_title | {"in_title": True}, name, pronoun, build_span("Ruiz", caption, caption_of="p1")]
    entities = [
        {"id": "ruiz", "name": "Ana Ruiz", "mentions": person_mentions},
        {"id": "lyon", "name": "Lyon", "mentions": [city], "location": location},
        {"id": "victims", "name": "passengers", "mentions": [passengers]},
        {"id": "source", "mentions": [build_span("prosecutors", text)]},
    ]
    person = {"role": "Person", "entity": "ruiz"}
    place = {"role": "Place", "entity": "lyon"}
    agent = {"role": "Agent", "entity": "ruiz", "attribution": "alleged"}
    victim = {"role": "Victim", "entity": "victims", "quantity": {"value": 14, "qualifier": "at_least"}}
    arrest = {
        "type": "Justice.Arrest-Jail",
        "text_mentions": [
            build_mention("held", name_in_title | person, passage=title, in_title=True, score=0.8),
            build_mention("arrested", name | person, city | place, monday | {"role": "Time"}, passage=text, score=0.9),
        ],
        "image_mentions": [{"image": "p1", "arguments": [{"role": "Person", "box": [450, 150, 675, 450]}]}],
        "links": [{"text_mention": 1, "image_mention": 0, "arguments": [(0, 0)]}],
        "participants": [person, place],
        "time": {"earliest": "2026-03-02", "latest": "2026-03-02"},
        "location": "lyon",
    }
    injury = {
        "type": "Life.Injure",
        "text_mentions": [
            build_mention("injuring", pronoun | agent, passengers | victim, passage=text, source="source")
        ],
        "participants": [agent, victim],
        "time": {"earliest": "2026-02-23", "latest": "2026-03-01"},
    }
    images = [{"id": "p1", "path": str(image_path), "caption": caption, "width": 900, "height": 600}]
    times = [monday | {"value": "2026-03-02"}]
    return Result(
        id="a2", title=title, text=text, images=images, entities=entities, times=times, events=[arrest, injury]
    )
