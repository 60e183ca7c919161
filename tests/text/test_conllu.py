import re
import unicodedata

import pytest

from mmee import Document, Extractor, Photo
from mmee.io import read_documents
from tests.helpers import segment_document

TEXT = "Police arrested men."


def format_conllu(*rows):
    return "".join("{}\t{}\t_\t_\t_\t_\t{}\t{}\t_\t_\n".format(*row.split()) for row in rows)


TREE = format_conllu("1 Police 2 nsubj", "2 arrested 0 root", "3 men 2 obj", "4 . 2 punct")


def get_agent_score(result):
    [(_, mention)] = result.iter_text_mentions()
    return max((argument.score for argument in mention.arguments if argument.role == "Agent"), default=0)


def test_a_given_tree_replaces_the_predicted_one_in_the_text_and_in_a_caption(extractor, protest_image_path):
    swapped = format_conllu("1 Police 2 obj", "2 arrested 0 root", "3 men 2 nsubj", "4 . 2 punct")
    assert extractor(Document(text=TEXT, conllu=TREE)).events == extractor(Document(text=TEXT)).events
    # The default's weights are too sure of this sentence for a wrong tree to lower its score.
    base = Extractor.load(preset="base")
    assert get_agent_score(base(Document(text=TEXT, conllu=swapped))) < get_agent_score(base({"text": TEXT}))
    [sentence] = extractor.explain(
        Document(images=[Photo(path=protest_image_path, caption=TEXT, conllu=swapped)])
    ).sentences
    assert sentence.arcs == [(0, 1, "obj"), (2, 1, "nsubj"), (3, 1, "punct")]


def test_words_of_one_token_share_its_offsets_whatever_the_accents():
    text = unicodedata.normalize("NFD", "Huyó\n del  país")
    tree = format_conllu("1 Huyó 0 root", "2-3 del _ _", "2 de 4 case", "3 el 4 det", "3.1 x _ _", "4 país 1 obl")
    [sentence] = segment_document(Document(text=text, conllu=tree))
    assert sentence.words == ["Huyó", "de", "el", "país"]
    assert [unicodedata.normalize("NFC", text[start:end]) for start, end in sentence.offsets] == [
        "Huyó",
        "del",
        "del",
        "país",
    ]


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        (TREE.replace("men", "boys"), "conllu has 'boys' where the text has 'men.'"),
        (TREE.rpartition("4\t")[0], "conllu ends before the text does"),
        (
            TREE.replace("0\troot", "1\troot"),
            "conllu:4: the sentence that ends here lacks words, or its heads form a loop",
        ),
        (TREE.replace("2\tobj", "9\tobj"), "conllu:4: "),
        (TREE.replace("\t", " "), "conllu:1: not a CoNLL-U word line with a head: it needs ten columns"),
        (TREE + TREE, "conllu:5: .*a blank line"),
    ],
)
def test_an_invalid_tree_is_reported_and_its_events_are_kept(extractor, tree, cause):
    result = extractor(Document(text=TEXT, conllu=tree))
    assert (result.status, len(result.events)) == ("partial", 1)
    assert re.search(cause, result.problems[0])


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_graph_files_are_documents(tmp_path, extractor, encoding, newline):
    (tmp_path / "a.conllu").write_text(f"# sent_id = 1\n{TREE}\n{TREE}", encoding, newline=newline)
    (tmp_path / "a.amr").write_text(f"# a header\n\n# ::snt {TEXT}\n(a / arrest-01)\n", encoding, newline=newline)
    [trees] = read_documents(tmp_path / "a.conllu")
    [graphs] = read_documents(tmp_path / "a.amr")
    assert (trees.text, graphs.text) == ("Police arrested men .\n\nPolice arrested men .", TEXT)
    result = extractor(trees)
    assert (result.status, len(list(result.iter_text_mentions()))) == ("ok", 2)
