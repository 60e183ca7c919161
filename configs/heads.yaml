# Makes the article-level heads in mmee/presets/default/heads. With `start: fast`, it makes those of the fast preset.
name: heads
start: default
data: data
output: runs/heads
inherit_heads: false

heads:
  entities: {documents: [prepared/entities.jsonl]}
  entity_coreference: {documents: [prepared/entity-coreference.jsonl]}
  relations: {documents: [prepared/relations.jsonl]}
  attribution: {documents: [prepared/attribution.jsonl]}
  locations: {documents: [prepared/locations.jsonl]}
  event_coreference: {documents: [prepared/event-coreference.jsonl]}
  event_record: {documents: [prepared/event-record.jsonl]}
  open_events: {documents: [prepared/open-events.jsonl]}
