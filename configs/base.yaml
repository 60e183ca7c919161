# Makes the weights in mmee/presets/base. docs/training.md describes each key.
name: base
seed: 1
data: data
output: runs/base

text:
  - events: {news-sentences/train.jsonl.gz: 7, news-photos/captioned.train.jsonl: 7}
    treebanks: {corpora/ud/en_ewt-ud-train.conllu.gz: 3, corpora/ud/en_gum-open-genres.conllu.gz: 3}
  - events: {news-sentences/train.jsonl.gz: 0.6}
    treebanks:
      corpora/ud/en_ewt-ud-train.conllu.gz: 0.3
      corpora/ud/vi_vtb-ud-train.conllu.gz: 2
      corpora/ud/th_tud-ud-train.conllu.gz: 0.5
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 2.5
      - {documents: prepared/maven.jsonl, ontologies: [prepared/maven-1.json], epochs: 0.5}
      - {documents: prepared/geneva.jsonl, ontologies: [prepared/geneva-1.json], phrases: true}
      - {documents: prepared/rams.jsonl, ontologies: [prepared/rams-1.json], phrases: true}
      - {documents: prepared/wikievents.jsonl, ontologies: [prepared/wikievents-1.json]}
    adapter_learning_rate: 1.0e-3
  - events:
      news-sentences/train.jsonl.gz: 2.1
      news-photos/captioned.train.jsonl: 2.5
      prepared/labelled-news.jsonl: 3
      prepared/written-ace.jsonl: 4
    treebanks: {corpora/ud/en_ewt-ud-train.conllu.gz: 0.4, corpora/ud/vi_vtb-ud-train.conllu.gz: 1.5}
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 1.7
      - {documents: prepared/maven.jsonl, ontologies: [prepared/maven-1.json], epochs: 0.2}
      - {documents: prepared/geneva.jsonl, ontologies: [prepared/geneva-1.json], phrases: true}
    adapter_learning_rate: 1.0e-3
    head_learning_rate: 0.7e-3

images: [news-photos/captioned.train.jsonl, news-photos/uncaptioned.train.jsonl, prepared/boxed-headlines.jsonl]

attention_graph:
  pairs: [prepared/headlines.jsonl, news-photos/captioned.train.jsonl]
  plurals: corpora/ud/en_gum-open-genres.conllu.gz

model:
  vision:
    encoder: {name: timm/ViT-B-16-SigLIP, revision: 41f575766f40e752fdd1383e9565b7f02388c1c4}
    token_merge_schedule: {4: 50, 6: 40, 8: 30}
  decoding:
    calibration:
      trigger: {scale: 1.15, bias: -0.47}
      text_argument: {scale: 0.76, bias: -0.27}
      image_event: {scale: 0.96, bias: -0.54}
      image_argument: {scale: 0.83, bias: -0.2}
      link: {scale: 0.8, bias: -0.6}
