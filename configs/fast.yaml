# Makes the weights in mmee/presets/fast from those of base. docs/training.md has the commands.
name: fast
start: base
data: data
output: runs/fast

text:
  - events:
      prepared/taught.jsonl: 1
      news-sentences/train.jsonl.gz: 2.5
      news-photos/captioned.train.jsonl: 3
      prepared/labelled-news.jsonl: 1
      prepared/written-ace.jsonl: 3
    treebanks:
      corpora/ud/en_ewt-ud-train.conllu.gz: 1.5
      corpora/ud/en_gum-open-genres.conllu.gz: 1
      corpora/ud/vi_vtb-ud-train.conllu.gz: 2
      corpora/ud/th_tud-ud-train.conllu.gz: 0.3
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 2
      - {documents: prepared/maven.jsonl, ontologies: [prepared/maven-1.json], epochs: 0.2}
      - {documents: prepared/geneva.jsonl, ontologies: [prepared/geneva-1.json], phrases: true}
    head_learning_rate: 0.7e-3

distillation:
  images: [news-photos/captioned.train.jsonl, news-photos/uncaptioned.train.jsonl, caption-pairs/train.jsonl]

images: [news-photos/captioned.train.jsonl, news-photos/uncaptioned.train.jsonl, prepared/boxed-headlines.jsonl]

attention_graph:
  pairs: [prepared/headlines.jsonl, news-photos/captioned.train.jsonl]
  plurals: corpora/ud/en_gum-open-genres.conllu.gz

model:
  text: {layers: 6, parser_layer: 5}
  vision:
    encoder_size: 160
    token_merge_schedule: {4: 16, 6: 20, 8: 16, 10: 16}
    adapter_rank: 16
    text_tower_pruning: 0.7
    detector_size: 288
    detector_pruning: 0.27
  decoding:
    pairing: {rerank_top_k: 3, min_image_type_probability: 0.2}
    calibration:
      trigger: {scale: 1.2, bias: -0.18}
      text_argument: {scale: 0.9, bias: -0.35}
