# Makes the weights in mmee/presets/default, but for its heads. docs/training.md describes each key.
name: default
start: base
ontology: news
data: data
output: runs/default

# No round has a treebank, so the lower eight layers, which the parser and the article-level heads read, stay frozen.
text:
  - events: {prepared/relabelled-news.jsonl: 1}
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 0.3
    adapter_learning_rate: 1.0e-3
  - events:
      prepared/added-type-news.jsonl: 1
      prepared/further-news.jsonl: 1
      prepared/written-news.jsonl: 2
      prepared/indic.jsonl: 0.5
      prepared/news-es.jsonl: 1
      prepared/news-ar.jsonl: 1
      prepared/news-zh.jsonl: 1
      prepared/news-hi.jsonl: 1
      prepared/news-ja.jsonl: 1
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 0.3
    adapter_learning_rate: 1.5e-3
  - events:
      prepared/relabelled-news.jsonl: 0.6
      prepared/added-type-news.jsonl: 0.6
      prepared/recased-news.jsonl: 0.4
      prepared/further-news.jsonl: 1
      prepared/sampled-news.jsonl: 1
      prepared/written-news.jsonl: 1
      prepared/written-ace.jsonl: 1
      prepared/indic.jsonl: 0.3
      prepared/news-es.jsonl: 1
      prepared/news-ar.jsonl: 1.4
      prepared/news-zh.jsonl: 1.4
      prepared/news-hi.jsonl: 1.2
      prepared/news-ja.jsonl: 1.4
      prepared/news-pt.jsonl: 1.5
      prepared/news-fr.jsonl: 1.7
      prepared/news-de.jsonl: 2
      prepared/news-ru.jsonl: 2
      prepared/news-vi.jsonl: 2
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 0.7
    adapter_learning_rate: 1.2e-3
    head_learning_rate: 0.8e-3
  - events:
      prepared/relabelled-news.jsonl: 0.36
      prepared/added-type-news.jsonl: 0.3
      prepared/further-news.jsonl: 0.3
      prepared/news-es.jsonl: 0.08
      prepared/news-ar.jsonl: 0.12
      prepared/news-zh.jsonl: 0.12
      prepared/news-hi.jsonl: 0.08
      prepared/news-ja.jsonl: 0.12
      prepared/news-pt.jsonl: 0.08
      prepared/news-fr.jsonl: 0.08
      prepared/news-de.jsonl: 0.12
      prepared/news-ru.jsonl: 0.08
      prepared/news-vi.jsonl: 0.12
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 0.12
    adapter_learning_rate: 0.4e-3
    head_learning_rate: 0.3e-3
  - zero_shot_only: true
    events: {prepared/further-news.jsonl: 0.2}
    auxiliary_corpora:
      - documents: prepared/written-types.jsonl
        ontologies: [prepared/written-types-1.json, prepared/written-types-2.json]
        epochs: 0.35
      - {documents: prepared/maven.jsonl, ontologies: [prepared/maven-1.json], epochs: 0.25}
      - {documents: prepared/geneva.jsonl, ontologies: [prepared/geneva-1.json], phrases: true}
    batch_subwords: 400
    head_learning_rate: 2.0e-3

text_calibration: [prepared/calibration.jsonl]

images: [prepared/news-photos.jsonl, prepared/labelled-images.jsonl]

attention_graph:
  pairs: [prepared/headlines.jsonl, news-photos/captioned.train.jsonl]
  pair_interval: 3
  plurals: corpora/ud/en_gum-open-genres.conllu.gz

object_graph: {steps: 450, weight_decay: 0.5}

sentence_projection: [prepared/captions.jsonl]

image_calibration:
  documents: [prepared/news-photos.jsonl]
  max_false_event_rate: 0.105  # these negatives include the hardest ones of a SigLIP search
  max_unrelated_link_rate: 0.05
  min_accusatory_precision: 0.8
  accusatory_roles: {Conflict.Attack: [Attacker], Life.Die: [Agent]}

model:
  vision:
    encoder: {name: timm/ViT-B-16-SigLIP2, revision: eee10eff6dd8cabae2d7f379d4e8cfcd352030aa}
    synonym_cosine: 0.89
    type_groups:
      - [Disaster.Fire, Disaster.Flood, Disaster.Earthquake, Disaster.Storm, Accident.Crash]
      - [Disaster.Rescue]
  decoding:
    pairing: {rerank_top_k: 3}
