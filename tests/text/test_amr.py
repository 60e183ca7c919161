import gzip
import json
import os
from pathlib import Path

import pytest
import torch

from mmee import Document, Extractor, InputError, ModelError, UsageError
from mmee.cli import main
from mmee.io.amr import parse_penman
from mmee.text.amr_alignment import convert_amr_to_arcs
from tests.helpers import segment_document

TEXT = "Police arrested two men in Lyon."
GRAPH = """(a / arrest-01 :ARG0 (p / police) :ARG1 (m / man :quant 2)
    :location (c / city :name (n / name :op1 "Lyon")))"""


def list_arcs(graph, text):
    words = text.split()
    return {
        (words[dependent], words[head], relation)
        for dependent, head, relation in convert_amr_to_arcs(parse_penman(graph, "")[0], words)
    }


def get_roles(result):
    return [
        (mention.trigger.text, [(item.role, item.text) for item in mention.arguments])
        for _, mention in result.iter_text_mentions()
    ]


@pytest.fixture(scope="module")
def amr_extractor():
    return Extractor.load(graph="amr")


def test_a_passive_list_and_a_name_become_edges_between_words():
    graph = """(a / arrest-01 :ARG0 (p / police)
        :ARG1 (x / and :op1 (q / person :name (n / name :op1 "Ann" :op2 "Lee")) :op2 (m / man)))"""
    assert list_arcs(graph, "Ann Lee and two men were arrested by police") == {
        ("police", "arrested", "nsubj"),
        ("Ann", "arrested", "obj"),
        ("men", "arrested", "obj"),
        ("Lee", "Ann", "flat"),
        ("men", "Ann", "conj"),
    }


def test_nominal_triggers_and_inverted_roles_are_aligned():
    graph = "(d / die-01 :ARG1 (p / person :ARG0-of (r / protest-01)) :time (t / date-entity :month 3))"
    assert list_arcs(graph, "the deaths of protesters in March") == {
        ("protesters", "deaths", "obj"),
        ("March", "deaths", "obl"),
    }


def test_given_graphs_reach_the_model(amr_extractor, extractor):
    result = amr_extractor(Document(text=TEXT, amr=GRAPH))
    assert (result.status, get_roles(result)) == ("ok", get_roles(extractor(Document(text=TEXT))))
    swapped = amr_extractor(Document(text=TEXT, amr=GRAPH.replace("ARG0", "ARG2").replace("ARG1", "ARG0")))
    agent_scores = [item.events[0].text_mentions[0].arguments[0].score for item in (swapped, result)]
    assert agent_scores[0] < agent_scores[1]


def test_a_graph_is_aligned_by_its_snt_line_and_other_sentences_are_reported(amr_extractor):
    result = amr_extractor(Document(text=f"Rebels shelled the town. {TEXT}", amr=f"# ::snt {TEXT[:-1]} .\n{GRAPH}"))
    assert [trigger for trigger, _ in get_roles(result)] == ["shelled", "arrested"]
    assert result.status == "partial"
    assert result.problems == [
        "the sentence at 0 ('Rebels shelled the town.') was read with a UD parse: no AMR graph was given for it"
    ]


@pytest.mark.parametrize(
    ("amr", "cause"),
    [
        (GRAPH[:-1], "graph 1 is not valid PENMAN"),
        ("arrest(police, men)", "graph 1 is not valid PENMAN"),
        (f"{GRAPH}\n\n{GRAPH}", "2 graphs for 1 sentences"),
        (f"# ::snt Another story.\n{GRAPH}", "amr has 'Another story.' where the text has 'Police"),
    ],
)
def test_a_bad_graph_is_reported_and_its_events_are_kept(amr_extractor, amr, cause):
    result = amr_extractor(Document(text=TEXT, amr=amr))
    assert (result.status, get_roles(result)[0][0]) == ("partial", "arrested")
    assert cause in result.problems[0]


def test_with_no_parser_the_message_says_where_to_get_one(amr_extractor, tmp_path):
    with pytest.raises(InputError, match=r"amr extra.*amrlib-models"):
        amr_extractor(Document(text=TEXT))
    with pytest.raises(UsageError, match=r"absent is not a directory.*amrlib-models"):
        Extractor.load(graph="amr", amr_model=tmp_path / "absent")
    with pytest.raises(ModelError, match="not an amrlib parser"):
        Extractor.load(graph="amr", amr_model=tmp_path)


@pytest.fixture(scope="module")
def parser_directory(repository_root, tmp_path_factory):
    """A small parser in the layout of amrlib's parse_xfm models, overfitted to a few sentences."""
    from amrlib.models.parse_xfm.penman_serializer import PenmanSerializer
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

    pairs = {TEXT: PenmanSerializer(GRAPH).get_graph_string(), "Rebels shelled the town.": ":mod"}
    corpus = Path(os.environ.get("MMEE_DATA", repository_root / "../shared/data")) / "corpora/amr/little-prince.txt.gz"
    if corpus.exists():
        entries = [entry for entry in gzip.decompress(corpus.read_bytes()).decode().split("\n\n") if "::snt" in entry]
        for serializer in map(PenmanSerializer, [entry for entry in entries if entry.count("/") == 3][:8]):
            pairs[serializer.get_meta("snt")] = serializer.get_graph_string()
    vocabulary = ["<pad>", "</s>", "<unk>", *sorted({*" ".join([*pairs, *pairs.values()]).split()})]
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(vocabulary)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="</s>")
    directory = tmp_path_factory.mktemp("parser")
    settings = {"model_name_or_path": str(directory), "max_in_len": 24, "max_out_len": 64}
    shape = {"d_model": 64, "d_kv": 16, "d_ff": 128, "num_layers": 2, "num_heads": 4, "dropout_rate": 0.0}
    torch.manual_seed(0)
    model = T5ForConditionalGeneration(T5Config(**shape, vocab_size=len(vocabulary), decoder_start_token_id=0))
    model.config.task_specific_params = {"parse_amr": settings}
    model.generation_config.no_repeat_ngram_size = 1  # released BART parsers carry such a setting
    batch = tokenizer([*pairs], text_target=[*pairs.values()], padding=True, return_tensors="pt")
    batch.labels[batch.labels == tokenizer.pad_token_id] = -100
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(200):
        optimizer.zero_grad()
        model(batch.input_ids, batch.attention_mask, labels=batch.labels).loss.backward()
        optimizer.step()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    meta = {"inference_module": ".parse_xfm.inference", "inference_class": "Inference", "model_fn": None}
    (directory / "amrlib_meta.json").write_text(json.dumps(meta | {"kwargs": {"num_beams": 1}}))
    return directory


def test_an_amrlib_parser_gives_the_edges_of_its_graph(parser_directory):
    [parsed] = segment_document(Document(text=TEXT), "amr", parser_directory)
    [given] = segment_document(Document(text=TEXT, amr=GRAPH), "amr")
    assert sorted(parsed.arcs) == sorted(given.arcs)
    assert (0, 1, "nsubj") in parsed.arcs


def test_sentences_that_the_parser_fails_on_are_reported_and_still_read(parser_directory, tmp_path):
    long_sentence = "A woman " + "who lived near the river and " * 5 + "kept bees died."
    (tmp_path / "a.txt").write_text(f"{TEXT} Rebels shelled the town. {long_sentence}")
    output = tmp_path / "a.jsonl"
    options = ["--graph", "amr", "--amr-model", str(parser_directory), "-o", str(output)]
    assert main(["extract", str(tmp_path / "a.txt"), *options]) == 0
    result = json.loads(output.read_text())
    assert [event["type"] for event in result["events"]] == ["Justice.Arrest-Jail", "Conflict.Attack", "Life.Die"]
    assert [problem.rpartition(": ")[2] for problem in result["problems"]] == [
        "the AMR parser failed on it",
        "it is too long for the AMR parser",
    ]
