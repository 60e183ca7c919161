"""Chooses the time and location of an incident among those of its reports."""

from collections import Counter
from collections.abc import Sequence

from mmee.store.profiles import Profile
from mmee.store.spacetime import DayRange

MAX_VOTER_COUNT = 16  # only the most recently stored reports vote, which bounds the cost of an update


def _get_voters(profiles: Sequence[Profile]) -> list[tuple[int, Profile]]:
    return list(enumerate(profiles))[-MAX_VOTER_COUNT:]


def _get_vote_weight(profile: Profile) -> int:
    return 2 if profile.is_main else 1


def select_time(profiles: Sequence[Profile]) -> int | None:
    """Return the index in `profiles` of the narrowest time that most agree with, or None if none has a time."""
    votes = [
        (index, profile.days, _get_vote_weight(profile)) for index, profile in _get_voters(profiles) if profile.days
    ]

    def rank_vote(vote: tuple[int, DayRange, int]) -> tuple[int, int, int]:
        days = vote[1]
        # A range is supported by those that contain it, so that a month does not outvote the day.
        support = sum(weight for _, other, weight in votes if other[0] <= days[0] and days[1] <= other[1])
        return -support, days[1] - days[0], days[0]

    return min(votes, key=rank_vote)[0] if votes else None


def select_location(profiles: Sequence[Profile]) -> int | None:
    """Return the index in `profiles` of the most frequent location, preferring those with coordinates."""
    voters = [(index, profile) for index, profile in _get_voters(profiles) if profile.location_words]
    support = Counter[object]()
    for _, profile in voters:
        support[profile.coordinates or tuple(profile.location_words)] += _get_vote_weight(profile)

    def rank_voter(voter: tuple[int, Profile]) -> tuple[bool, int, list[str]]:
        profile = voter[1]
        return (
            not profile.coordinates,
            -support[profile.coordinates or tuple(profile.location_words)],
            profile.location_words,
        )

    return min(voters, key=rank_voter)[0] if voters else None


def find_first_publication(profiles: Sequence[Profile]) -> int | None:
    """Return the day number of the oldest article among the voters in `profiles`."""
    return min((profile.published for _, profile in _get_voters(profiles) if profile.published), default=None)
