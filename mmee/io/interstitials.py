"""Detection of consent walls, paywalls, bot checks and error pages that a server sends instead of an article.

These are heuristics over a page's wording and markup. They are tuned to miss a wall rather than reject an article.
"""

import re
from collections.abc import Sequence

from mmee.errors import InputError
from mmee.io.markup import Element, ends_sentence, get_class_tokens, get_paragraph_texts

WALL_MESSAGE = (
    "it is a consent wall, a paywall or an error page, not an article; open it in a browser and save it there"
)

_MAX_INTERSTITIAL_LENGTH = 4000
_MIN_SENTENCE_LENGTH = 25
_DIALOG_TOKENS = {"consent", "cookie", "cookies", "gdpr", "cmp", "dialog", "alertdialog"}
_STATUS_PHRASE = (
    r"((this |the )?(page|article|story|content|file|url) )?((was |is )?not|(cannot|can.t|could not|couldn.t) be) found"
    r"|(page|article|content|service|site) (is )?(temporarily )?(unavailable|not available|no longer available)"
    r"|(page|article) (does not|doesn.t) exist|access (to this page has been )?denied|forbidden|unauthori[sz]ed|gone"
    r"|(internal )?server error|bad (gateway|request)|gateway time-?out|too many requests|an error (has )?occurred"
    r"|something went wrong|just a moment|attention required|are you a (ro)?bot|security check"
    r"|request (blocked|rejected)"
    r"|(site )?(down for|under) maintenance|seite nicht gefunden|page (introuvable|non trouvée)"
    r"|p[aá]gina (no encontrada|não encontrada|non trovata)|pagina niet gevonden|страница не найдена"
)
_STATUS_CODE = r"((http )?(error|erreur|fehler) )?(40[0-4]|410|429|451|50[0-4]|52\d)( error)?"
_STATUS_TITLE = re.compile(
    rf"((oops|sorry|error)\W+)?({_STATUS_CODE}(\W+({_STATUS_PHRASE}))?|({_STATUS_PHRASE})(\W+{_STATUS_CODE})?|error)\W*",
    re.IGNORECASE,
)
_TITLE_SEPARATOR = re.compile(r"\s+[-|\u2013\u2014\u00b7\u2022]\s+")
_NOTICE_TOPIC = re.compile(
    r"cookie|consent|privacy|personal data|tracking|javascript|browser|captcha|ad.?block|subscri|\b(log|sign).?in\b"
    r"|\b(ro)?bot\b|\bhuman\b|unusual traffic|\b(this|the|that) page\b|\b(url|website|server)\b|your (region|country)"
    r"|continue reading|before you continue|einwillig|datenschutz",
    re.IGNORECASE,
)
_READER_ADDRESS = re.compile(
    r"\b(we|our|you|your|please|sorry|wir|unsere?|ihre?|nous|nos|vous|votre|utilizamos|usamos|nuestr[oa]s?|nosso?s"
    r"|utilizziamo|nostri|wij|onze)\b",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r'["\u201c\u201e\u00ab][^"\u201c\u201d\u00bb]*["\u201c\u201d\u00bb]?|(?<!\w)[\u2018\'].*')
_ATTRIBUTION = re.compile(r"\b(said|says|told|wrote|added|according to)\b", re.IGNORECASE)


def find_consent_dialogs(tree: Element) -> list[Element]:
    """Return the elements of `tree` that are named as a dialog and mostly contain a notice to the reader."""
    dialogs: list[Element] = []
    pending = list(tree.iterfind("body/*"))
    while pending:
        element = pending.pop()
        if get_class_tokens(element) & _DIALOG_TOKENS and not element.xpath("descendant-or-self::article"):
            paragraphs = get_paragraph_texts(element)
            if any(map(_is_notice, paragraphs)) and _compute_report_fraction(paragraphs) < 0.5:
                dialogs.append(element)
                continue
        pending += element
    return dialogs


def check_not_interstitial(tree: Element, titles: Sequence[str], paragraphs: Sequence[str]) -> None:
    """Raise InputError if the page `tree`, with these `titles` and extracted `paragraphs`, is not an article."""
    if sum(map(len, paragraphs)) > _MAX_INTERSTITIAL_LENGTH:
        return
    is_published = _declares_publication_date(tree)
    for title in titles if not is_published else ():
        if _is_status_title(title):
            raise InputError(f"it is an error page, not an article: its title is {title[:100]!r}")
    if not any(map(_is_notice, paragraphs)):
        return
    has_notice_title = not is_published and any(map(_NOTICE_TOPIC.search, titles))
    report_fraction = _compute_report_fraction(paragraphs)
    if report_fraction == 0 or (has_notice_title and report_fraction < 0.5):
        raise InputError(WALL_MESSAGE)


def _is_status_title(title: str) -> bool:
    """Return whether `title` is an HTTP status, optionally with the site's name as a separate segment."""
    segments = _TITLE_SEPARATOR.split(title)
    other_segments = [segment for segment in segments if not _STATUS_TITLE.fullmatch(segment)]
    return len(other_segments) < len(segments) and all(len(segment.split()) <= 4 for segment in other_segments)


def _declares_publication_date(tree: Element) -> bool:
    return bool(
        tree.xpath(
            "//meta[@property='article:published_time'] | //*[@itemprop='datePublished']"
            " | //script[@type='application/ld+json'][contains(., 'datePublished')]"
        )
    )


def _addresses_reader(paragraph: str) -> bool:
    return not _ATTRIBUTION.search(paragraph) and bool(_READER_ADDRESS.search(_QUOTATION.sub("", paragraph)))


def _is_notice(paragraph: str) -> bool:
    return _addresses_reader(paragraph) and bool(_NOTICE_TOPIC.search(paragraph))


def _compute_report_fraction(paragraphs: Sequence[str]) -> float:
    """Return the fraction of the characters in `paragraphs` that are in sentences not addressed to the reader."""
    report_length = sum(
        len(paragraph)
        for paragraph in paragraphs
        if len(paragraph) >= _MIN_SENTENCE_LENGTH and ends_sentence(paragraph) and not _addresses_reader(paragraph)
    )
    return report_length / max(1, sum(map(len, paragraphs)))
