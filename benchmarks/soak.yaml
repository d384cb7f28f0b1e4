stages:
  - writegate_stages:Redact
  # A small window is quick for each new worker to read, and leaves some repeats to the unique key.
  - class: writegate_stages:Dedup
    kwargs: {window: 200}
