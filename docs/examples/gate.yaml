stages:
  - writegate_stages:Redact
  - class: writegate_stages:AgentFilter
    kwargs: {deny_agents: [explore]}
    apply_to: subagent
  - class: writegate_stages:PlanScope
    kwargs: {allow: ["src/**", "tests/**"], action: reject}
    apply_to: subagent
  - writegate_stages:Provenance
  - class: writegate_stages:Attest
    kwargs: {repo: .}
  - writegate_stages:Dedup
