"""How the event types of the shipped ontologies combine into incidents."""

from mmee.ontology import causes_casualties

EMERGENCY_FAMILY = "emergency"
# The count that an event type reports, and the role whose quantity it is.
COUNT_ROLES = {
    "Life.Die": ("killed", "Victim"),
    "Life.Injure": ("injured", "Victim"),
    "Justice.Arrest-Jail": ("arrested", "Person"),
}
PERPETRATOR_ROLES = frozenset({"Attacker", "Agent"})
CIRCUMSTANCE_ROLES = frozenset({"Place", "Time", "When", "Where"})


def is_cause(event_type: str) -> bool:
    """Whether events of `event_type` start an incident that has casualties, rescues and arrests."""
    return causes_casualties(event_type) or event_type in ("Conflict.Demonstrate", "Crime.Kidnap")


def is_consequence(event_type: str) -> bool:
    """Whether events of `event_type` belong to the incident of their cause."""
    is_prosecution = event_type.startswith("Justice.") and event_type != "Justice.Sue"
    return is_prosecution or event_type in COUNT_ROLES or event_type in ("Disaster.Rescue", "Life.Disappear")


def is_reaction(event_type: str) -> bool:
    """Whether events of `event_type` are comments, which are an incident only in an article that is about them."""
    return event_type.startswith("Statement.")


def get_family(event_type: str) -> str:
    """Return the family of `event_type`. All events of an incident have one family, unless a user merged it."""
    return EMERGENCY_FAMILY if is_cause(event_type) or is_consequence(event_type) else event_type


def rank_type(event_type: str) -> int:
    """Return a sort key that puts the type that best names an incident first: a cause, then a casualty."""
    return 0 if is_cause(event_type) else {"Life.Die": 1, "Life.Injure": 2}.get(event_type, 3)
