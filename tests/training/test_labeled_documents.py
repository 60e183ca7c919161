import json

from mmee.training.labeled_documents import read_labeled_documents


def test_a_file_with_no_declaration_is_labelled_for_the_parts_that_it_has(tmp_path):
    entity = {"id": "e1", "type": "PER", "mentions": [{"start": 0, "end": 3}, {"start": 10, "end": 13}]}
    path = tmp_path / "train.jsonl"
    path.write_text(json.dumps({"format": 2, "text": "Ana fled. She hid.", "entities": [entity]}))
    [document] = read_labeled_documents(path)
    assert document.labelled == ["entities", "entity_coreference"]
