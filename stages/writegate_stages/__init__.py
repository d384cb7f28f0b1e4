"""The built-in stages. They use only writegate's public names, as yours would."""

from writegate_stages._agent_filter import AgentFilter
from writegate_stages._attest import Attest
from writegate_stages._dedup import Dedup
from writegate_stages._evidence import evidence_from
from writegate_stages._plan_scope import PlanScope
from writegate_stages._provenance import Provenance
from writegate_stages._redact import Redact

__all__ = ["AgentFilter", "Attest", "Dedup", "PlanScope", "Provenance", "Redact", "evidence_from"]
