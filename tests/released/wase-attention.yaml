name: wase-attention
output: runs/wase-attention
model:
  vision: {graph: attention}
  decisions: {image_argument: 0.2}  # boxes from heat maps are seldom sure

text:
  - treebanks: {en_ewt-ud-train.conllu: 3}

photos: [swig.train.jsonl]
scenes:
  pairs: [voa.jsonl]
  plurals: en_ewt-ud-train.conllu
  steps: 8000
  event_penalty: 0.0001
  graph_penalty: 0.005
  together:
    events: {ace.train.jsonl: 10}
    treebanks: {en_ewt-ud-train.conllu: 1}

dev: [ace.dev.jsonl, swig.dev.jsonl]
