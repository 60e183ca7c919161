# Every event of a text, whatever its kind. The head `open_events` finds them.
format: 1
name: open
media: [text]
types:
  Open:
    description: Anything that happens, is done or is said.
    roles:
      Who: who or what acts
      What: what is acted on, said or brought about
      Whom: the person or organisation that is acted on
      When: when it happens
      Where: where it happens
      Why: its cause or purpose
      How: its manner or means
