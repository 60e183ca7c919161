# Fine-tunes the shipped weights on your own documents. Paths are from the working directory.
name: mine
start: default
ontology: ontology.yaml
output: runs/mine
text:
  - events: {train.jsonl: 6}
    batch_subwords: 400
dev: [dev.jsonl]
