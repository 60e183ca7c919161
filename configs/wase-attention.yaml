# The recipe of Li et al. (ACL 2020) with the attention graph. docs/training.md says how to make its files.
name: wase-attention
output: runs/wase-attention
model:
  vision: {graph: attention}
  decoding: {image_argument_threshold: 0.2}  # boxes from attention maps have low scores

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

dev: [ace.dev.jsonl, swig.dev.jsonl]
