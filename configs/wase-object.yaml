# The recipe of Li et al. (ACL 2020) with the object graph. docs/training.md says how to make its files.
name: wase-object
output: runs/wase-object
model:
  vision: {graph: object}

text:
  - treebanks: {en_ewt-ud-train.conllu: 3}

images: [swig.train.jsonl]
attention_graph:
  pairs: [voa.jsonl]
  plurals: en_ewt-ud-train.conllu
  steps: 8000
  event_penalty: 0.0001
  graph_penalty: 0.005
  joint_text_training:
    events: {ace.train.jsonl: 10}
    treebanks: {en_ewt-ud-train.conllu: 1}
object_graph: {steps: 8000}

dev: [ace.dev.jsonl, swig.dev.jsonl]
