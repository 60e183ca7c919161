# Makes the weights in mmee/presets/m2e2 from the default's. docs/training.md has the commands.
name: m2e2
start: default
inherit_heads: false
ontology: m2e2
output: runs/m2e2
corpus_rescoring: [prepared/m2e2-dev.jsonl]
