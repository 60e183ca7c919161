import pytest

from mmee import Document
from mmee.text.segment import split_sentences

# "Police arrested two men", and then "The president met the prime minister".
ARTICLES = {
    "zh": ("警方逮捕了两名男子。总统会见了总理。", "逮捕"),
    "ar": ("اعتقلت الشرطة رجلين. التقى الرئيس برئيس الوزراء.", "اعتقلت"),
    "es": ("La policía detuvo a dos hombres. El presidente se reunió con el primer ministro.", "detuvo"),
    "ru": ("Полиция арестовала двух мужчин. Президент встретился с премьер-министром.", "арестовала"),
    "vi": ("Cảnh sát đã bắt giữ hai người đàn ông. Tổng thống đã gặp thủ tướng.", "bắt giữ"),
    "th": ("ตำรวจจับกุมชายสองคนเมื่อวานนี้ ประธานาธิบดีพบกับนายกรัฐมนตรี", "จับกุม"),
}


@pytest.mark.parametrize("language", ARTICLES)
def test_events_are_the_same_with_and_without_the_language_tag(extractor, language):
    text, trigger = ARTICLES[language]
    assert len(split_sentences(text)) == 2
    untagged_result = extractor(Document(text=text))
    tagged_result = extractor(Document(text=text, language=language))
    assert [event.type for event in untagged_result.events] == ["Justice.Arrest-Jail", "Contact.Meet"]
    assert untagged_result.events[0].text_mentions[0].trigger.text == trigger
    assert untagged_result.events == tagged_result.events
