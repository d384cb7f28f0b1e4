"""Recognise a provider's notice by its shape as a whole reply.

Words alone say nothing: an observer often writes *about* limits and errors. A notice is either
framed as an error (`API Error: 529 ...`, a JSON error body), or is a known statement with
nothing after it but advice.
"""

import re
from collections.abc import Mapping
from functools import cache

_MAX_NOTICE = 4000

# Anthropic's stop_reason, OpenAI's finish_reason and incomplete_details, Gemini's finishReason.
_FINISH = {
    "whole": "end_turn stop",
    "truncated": "max_tokens length max_output_tokens pause_turn",
    "context_overflow": "model_context_window_exceeded",
    "refused": "refusal content_filter safety recitation blocklist prohibited_content spii "
    "language image_safety image_prohibited_content image_recitation model_armor",
    "bad_request": "malformed_function_call unexpected_tool_call schema_enforcement_failed",
    "unavailable": "error",
}
_REASON_BY_FINISH = {word: reason for reason, words in _FINISH.items() for word in words.split()}

_WORDS = r"(?:[\w'-]+ ){0,4}"
_MODEL = r"(?:\(?[`'\"]?[\w./:@\[\]-]+[`'\"]?\)? )?"
#: How each kind of notice begins, in lower case. Earlier kinds win inside a frame.
_STATEMENTS = {
    "refused": (
        r"claude code is unable to respond to this request[^.]*",
        r"output blocked by content filtering policy",
    ),
    "truncated": (r"claude's response exceeded the \d+ output token maximum",),
    "context_overflow": (
        r"(?:the |your )?(?:prompt|input|conversation|request) (?:is |was )?too (?:long|large)"
        r"(?: for (?:this|the|requested) (?:\w+ )?model)?",
        r"this model's maximum context length is \d+ tokens.*",
        r"(?:the |your )?(?:input|prompt)[\w `(),]{0,60}exceeds? (?:the )?"
        r"(?:context (?:window|limit|length)|maximum number of tokens)[^.]*",
        r"(?:maximum )?context (?:window|length|limit) (?:exceeded|reached)",
        r"request exceeds the maximum (?:allowed )?(?:size|number of bytes)",
    ),
    "quota": (
        rf"you(?:'ve| have)? (?:hit|reached|exceeded|used up|exhausted) (?:your|the|this) {_WORDS}"
        r"(?:limits?|quota|cap|budget)(?: for [\w' -]{1,30})?",
        rf"you(?:'re| are| have run|'ve run) out of {_WORDS}(?:usage|credits?)",
        r"(?:(?:claude|ai|api|opus|sonnet|usage|rate|weekly|daily|monthly|session|spend(?:ing)?"
        r"|\d+-hour|your) ){0,4}(?:limit|quota|cap) (?:has been |was |is )?"
        r"(?:reached|exceeded|exhausted)(?: for .*| resets .*)?",
        rf"your (?:organi[sz]ation|account|team|workspace) has (?:hit|reached|exceeded|used up) "
        rf"its {_WORDS}(?:limits?|quota|cap|budget)",
        r"too many tokens|request too large for \S+ in organization.*",
        r"(?:your )?credit balance is too low(?: to access the \w+ api)?",
        r"this request would exceed (?:the|your) [^.]*limit.*",
        r"number of [\w -]+ has exceeded your [^.]*limit.*",
        r"server is temporarily limiting requests|request rejected \(429\)|too many requests",
        r"resource has been exhausted|insufficient (?:credits?|quota|balance)",
        r"(?:usage credits|extra usage) (?:is |are )?required for 1m context",
    ),
    "auth": (
        r"(?:you(?:'re| are) )?not (?:logged|signed) in",
        r"(?:invalid|incorrect|missing) (?:x-)?(?:api[ -]key|bearer token|authentication"
        r"(?: credentials)?)(?: provided: .*)?",
        r"api key (?:not valid|expired|is invalid)",
        r"(?:your )?(?:oauth )?(?:access )?(?:token|session|login) (?:has )?(?:been )?"
        r"(?:expired|revoked)(?: and could not be refreshed)?",
        r"oauth token does not meet scope requirement.*",
        r"failed to authenticate|authentication (?:failed|error|required)|unauthorized",
        r"could not resolve authentication method.*|please run /login",
        r"please (?:log|sign) ?in(?: again)?(?: to continue)?|your api key was reported as leaked",
        r"the security token included in the request is (?:expired|invalid)",
        r"(?:this|your) organization has (?:been )?disabled[^.·]*",
        r"your account does not have access to claude(?: code)?",
    ),
    "model_unavailable": (
        r"there(?:'s| is) an issue with the selected model.*",
        rf"(?:the )?(?:selected |requested )?model:? {_MODEL}(?:does not exist|(?:was |is )?not "
        r"(?:found|available)|is unavailable)(?: or (?:you|your|is) [^.]*)?",
        r"models/\S+ is not found for api version.*",
        r"claude \w+ is not available with the claude \w+ plan",
    ),
    "unavailable": (
        r"(?:the )?request timed out|(?:unable to|could not|cannot) (?:connect to|reach) (?:the )?"
        r"(?:api|server|anthropic(?: services| api)?)",
        r"connection (?:error|refused|reset|timed out|closed mid-response)|fetch failed",
        r"socket hang up|(?:connect|read|getaddrinfo) e[a-z_]{4,14}(?: \S+)?",
        r"(?:repeated 529 )?overloaded(?: errors)?|internal server error|bad gateway",
        r"gateway time-?out|(?:the )?service (?:is )?(?:temporarily |currently )?unavailable",
        r"the (?:model|engine|server|api) is (?:currently )?(?:overloaded|at capacity)",
        r"the server had an error (?:while )?processing your request.*",
        r"\w+ is experiencing high (?:load|demand)|ssl certificate verification failed",
        r"server error mid-response|response stalled mid-stream",
        r"upstream connect error or disconnect.*|no healthy upstream",
        r"an internal error has occurred",
        r"deadline (?:exceeded|expired before operation could complete)",
        r"we(?:'re| are) (?:currently )?experiencing high (?:load|demand)(?: right now)?",
        r"agent terminated early due to an api error",
    ),
}
#: What may follow a statement: nothing, a separator that prose does not use, or advice.
_ADVICE = (
    r"[.!]?(?:$|\s*[·∙•|{].*| ?\((?:\S+|[^()]*\d[^()]*|not [^()]*)\)[.!]?(?: ?[·∙•].*)?$"
    r"|: ?(?:\d|\S+$).*|(?:[.,;:!]| ?[-–—]|"
    r" ?\([^()]*\)[.,]?) ?(?:please|try|retry|run|use|check|visit|contact|upgrade|see|go to|wait|"
    r"resets?|you(?:r|'ll)?|it (?:will )?resets?|limits? (?:will )?resets?|to (?:continue|keep)|"
    r"for more|add|raise|increase|switch|ask|log ?in|sign in|fix|this is (?:a server|usually)|"
    r"the (?:api|response)|double press|api error|/)(?!\w).*)"
)
#: Codes in error bodies and names of exceptions, which say more than an HTTP status does.
_CODES = {
    "refused": r"content_filter|content_policy_violation",
    "context_overflow": r"context_length_exceeded|request_too_large",
    "quota": r"rate_?limit|insufficient_quota|resource_?exhausted|billing_error",
    "auth": r"authentication_?error|permission_?(?:error|denied)|invalid_api_key|unauthenticated",
    "model_unavailable": r"model_not_found|not_?found_?error",
    "unavailable": r"overloaded_?error|(?:server|api)_error|timeout_?error|apiconnection",
}
#: An HTTP status that stands alone, as in "error 429", or is a JSON value, as in `"code":429`.
_STATUS = re.compile(r"(?<![\w.:])[45]\d\d(?![\w:])|(?<=\":)[45]\d\d\b")
_STATUSES = {
    401: "auth",
    402: "quota",
    403: "auth",
    404: "model_unavailable",
    408: "unavailable",
    413: "context_overflow",
    429: "quota",
}
#: Only a program starts a reply like this.
_FRAME = (
    r"api error(?: \([^()]*\))?(?::|$| [·-]| \d{3}\b)|error code: \d{3}\b"
    r"|(?:\w+\.)+\w+(?:error|exception|exhausted):"
    r"|(?:ratelimit|authentication|api\w+|overloaded|badrequest|internalserver)error:"
    r"|(?:error: )?(?:[45]\d\d )?\[?\s*\{.{0,40}?[\"']error[\"'].*[}\]]$"
    r"|[45]\d\d [a-z_]+\. \{|\[googlegenerativeai error\]"
    r"|(?:<!doctype html> ?)?<html.{0,200}<title>[45]\d\d |\{.*\"status\": ?[45]\d\d\b.*\}$"
    r"|(?:error: )?request failed with status(?: code)? [45]\d\d\.?$"
)
#: A person may start like this too, so a known statement has to follow.
_LABEL = (
    r"\W{0,4}(?:sorry, |(?:type)?error(?: during compaction)?: ?){0,2}(?:(?:http )?[45]\d\d:? )?"
)


def classify_finish(finish_reason: object) -> str | None:
    """The reason that a provider's finish reason stands for, or `whole` for a normal end."""
    # The SDKs' enums print as "FinishReason.MAX_TOKENS".
    name = str(getattr(finish_reason, "name", finish_reason))
    _, _, word = name.rpartition(".")
    return _REASON_BY_FINISH.get(word.strip().lower())


def classify_notice(text: str, own: Mapping[str, str] | None) -> str | None:
    """The reason that a notice stands for; None if the text is no notice."""
    text = text.lstrip("\ufeff").strip()
    for pattern, reason in (own or {}).items():
        if re.match(pattern, text[:_MAX_NOTICE], re.IGNORECASE | re.DOTALL):
            return reason
    line = " ".join(text[:_MAX_NOTICE].lower().replace("’", "'").split())
    line = line.removeprefix("```json").strip("` ")
    frame, whole, anywhere = _patterns()
    if frame.match(line):
        found = (reason for reason, pattern in anywhere if pattern.search(line))
        return next(found, None) or _by_status(line)
    if len(text) > _MAX_NOTICE:
        return None
    return next((reason for reason, pattern in whole if pattern.fullmatch(line)), None)


def _by_status(line: str) -> str:
    """The reason for an error that holds no known statement or code."""
    found = _STATUS.search(line)
    if found is None:
        is_client_error = "invalid_request" in line
    elif int(found[0]) in _STATUSES:
        return _STATUSES[int(found[0])]
    else:
        is_client_error = found[0].startswith("4")
    if is_client_error:
        return "bad_request"
    return "unavailable"


_Table = list[tuple[str, re.Pattern[str]]]


@cache
def _patterns() -> tuple[re.Pattern[str], _Table, _Table]:
    """Compiled on first use: most replies hold records, and never come here."""
    whole = []
    anywhere = []
    for reason, statements in _STATEMENTS.items():
        statement = "|".join(statements)
        whole.append((reason, re.compile(rf"{_LABEL}(?:{statement}){_ADVICE}")))
        anywhere.append((reason, re.compile(rf"\b(?:{statement})|{_CODES.get(reason, '(?!)')}")))
    return re.compile(_FRAME), whole, anywhere
