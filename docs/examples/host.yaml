# The host's own file. writegate reads one list in it.
model: {name: small, api_key: !env MODEL_KEY}
extensions:
  middlewares:
    - {class: "scoped_middleware:Trace", kwargs: {label: audit}}
    - {class: "scoped_middleware:Trace", kwargs: {label: planning}, apply_to: lead}
    - {class: "scoped_middleware:Trace", kwargs: {label: sandbox}, apply_to: subagent}
