"""Find providers' tokens, which their shape alone gives away."""

import re
import string
from collections.abc import Iterator

from writegate_stages._redact.findings import Finding, matches

#: A rule's name and one of its shapes, which has no capturing group and no "|" outside a group.
#: Where two shapes match at one place, the earlier one counts.
_SHAPES = (
    ("anthropic_key", r"sk-ant-[\w-]{20,}+"),
    ("openrouter_key", r"sk-or-[\w-]{20,}+"),
    ("openai_key", r"sk-(?:proj|svcacct|admin)-[\w-]{20,}+"),
    ("openai_key", r"sk-[\w-]{0,20}?[A-Za-z0-9]{20}[\w-]*+"),
    ("github_token", r"gh[pousr]_[A-Za-z0-9]{30,}+"),
    ("github_token", r"github_pat_\w{22,}+"),
    ("gitlab_token", r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}+(?:\.\w{2}\.\w{9})?"),
    ("aws_access_key", r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google_api_key", r"AIza[\w-]{30,}+"),
    ("google_oauth_token", r"ya29\.[\w.-]{20,}+"),
    ("google_client_secret", r"GOCSPX-[\w-]{20,}+"),
    ("slack_token", r"x(?:ox[abeoprs]|app)-[A-Za-z0-9-]{12,}+"),
    ("stripe_key", r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}+"),
    ("webhook_secret", r"whsec_[A-Za-z0-9+/=]{24,}+"),
    ("npm_token", r"npm_[A-Za-z0-9]{30,}+"),
    ("huggingface_token", r"hf_[A-Za-z0-9]{30,}+"),
    ("groq_key", r"gsk_[A-Za-z0-9]{30,}+"),
    ("replicate_token", r"r8_[A-Za-z0-9]{30,}+"),
    ("shopify_token", r"shp(?:at|ss|ca|pa)_[A-Za-z0-9]{30,}+"),
    ("digitalocean_token", r"do[opr]_v1_[A-Za-z0-9]{30,}+"),
    ("linear_key", r"lin_api_[A-Za-z0-9]{30,}+"),
    ("notion_token", r"ntn_[A-Za-z0-9]{30,}+"),
    ("supabase_key", r"sbp_[A-Za-z0-9]{30,}+"),
    ("supabase_key", r"sb_secret_[\w=+/-]{20,}+"),
    ("xai_key", r"xai-[A-Za-z0-9]{40,}+"),
    ("perplexity_key", r"pplx-[A-Za-z0-9]{40,}+"),
    ("databricks_token", r"dapi[0-9a-f]{32}"),
    ("twilio_key", r"SK[0-9a-f]{32}(?!\w)"),
    ("pypi_token", r"pypi-AgE[\w=+/-]{20,}+"),
    ("docker_token", r"dckr_pat_[\w=+/-]{20,}+"),
    ("vault_token", r"hvs\.[\w=+/-]{20,}+"),
    ("grafana_token", r"glsa_[\w=+/-]{20,}+"),
    ("sentry_token", r"sntry[su]_[\w=+/-]{20,}+"),
    ("langsmith_key", r"lsv2_(?:pt|sk)_[\w=+/-]{20,}+"),
    ("atlassian_token", r"ATATT3[\w=+/-]{20,}+"),
    ("sendgrid_key", r"SG\.[\w-]{16,64}+\.[\w-]{16,}+"),
    ("age_key", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    ("telegram_token", r"\d{8,10}:AA[\w-]{30,}+"),
    (
        "jwt",
        # After "_" or "-" the first part is limited, or "eyJ-eyJ-..." would take quadratic time.
        r"eyJ(?:(?<![_-]eyJ)[\w-]{8,}+|[\w-]{8,200}+)"
        r"\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]++\.[\w-]++)?",
    ),
    ("slack_webhook", r"(?<=hooks\.slack\.com/services/)[\w/]{20,}+"),
    ("discord_webhook", r"(?<=/api/webhooks/)\d{9,20}/[\w-]{30,}+"),
)
TOKEN_RULES = tuple(name for name, _ in _SHAPES)

# At the start of a word, or after "\n" in JSON text.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
# An empty group after each shape tells which one matched. One around it would slow the search.
_ANY_SHAPE = "|".join(f"{shape}()" for _, shape in _SHAPES)
_TOKEN = re.compile(f"{_START}(?:{_ANY_SHAPE})", re.ASCII)
#: As in the manuals: ghp_xxxxxxxxxxxx or sk-ant-your-key-here.
_EXAMPLE = re.compile(r"[-_](?:x{12,}+|X{12,}+)$|[-_](?:your|YOUR)[-_]")

# Every token above holds a run of 16 such characters, and most text does not.
_TOKEN_BYTES = (string.ascii_letters + string.digits + "_-").encode()
_AS_RUNS = bytes(ord("x") * (byte in _TOKEN_BYTES) for byte in range(256))
_RUN = b"x" * 16


def may_hold_token(ascii_text: bytes) -> bool:
    return _RUN in ascii_text.translate(_AS_RUNS)


def token_findings(text: str) -> Iterator[Finding]:
    for found in matches(_TOKEN, text):
        if not _EXAMPLE.search(found[0]):
            assert found.lastindex is not None
            yield Finding(found.start(), found.end(), TOKEN_RULES[found.lastindex - 1])
