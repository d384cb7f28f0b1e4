"""Find the commits and tags that a text presents as such."""

import re
from collections.abc import Iterator

_Q = r"""[`'"*(]{0,2}"""
_HEX = r"[0-9a-f]{7,40}(?![\w-])"
# Only what a tag name may hold, and nothing that git reads as an option or an expression.
_NAME = r"\w(?>(?:[\w+-]|[./](?=\w)|@(?=\d)){0,100})"
_AND = rf"""[`'"*)]{{0,2}}(?:, and |, | and | & |\.{{2,3}}){_Q}"""
_NEXT = re.compile(_AND)
_COMMITS = re.compile(
    r"\b(?:(?P<noun>commits?|git (?:sha|hash))(?: (?:hash|sha|id))?(?: is| was)?"
    r"|(?:committed|merged|landed|reverted|cherry-picked|squashed|pushed)"
    r"(?:(?: [\w/-]+){0,3}?(?: (?:as|in|at|with hash)|(?= \()))?|HEAD(?: is)?(?: now)? at"
    r"|(?:fixed|introduced|shipped|resolved) in|(?<=\[)(?:main|master))"
    rf"\*{{0,2}}:?\*{{0,2}} #?{_Q}(?P<refs>{_HEX}(?:{_AND}{_HEX})*)",
    re.IGNORECASE,
)
_TAGS = re.compile(
    r"\b(?:(?P<sure>git tags?(?: -[as])?|release tags?|annotated tag)|tags?(?: named)?"
    r"|tagged(?:(?: [\w-]+){0,3}? (?:as|with))?(?: release| version)?)"
    rf"\*{{0,2}}:?\*{{0,2}} (?P<quote>{_Q})(?P<refs>{_NAME}(?:{_AND}(?=v?\d){_NAME})*)"
    rf"|(?<![\w./-])(?P<before>v\d[\w.+-]{{0,60}})[`'\"]? (?:git |release )?tag\b",
    re.IGNORECASE,
)
_VERSION = re.compile(r"(?<![\w./-])(?:[a-z][\w-]{0,40}[-/])?v?\d+(?:\.\d+)+(?:[-+]\w[\w.]*\w)?")
#: A ref in such a clause belongs to something else, or is not said to exist.
_ELSEWHERE = re.compile(
    r"\b(?:upstream|vendor(?:ed)?|submodule|dependency|pinned|pins?|third-party|docker|images?"
    r"|container|dist-tag|transaction|(?:build|language|model|instance|html)(?= $)"
    r"|will|should|to be|plan(?:s|ned)?|todo|not|never|no|delet\w+|remov\w+"
    r"|missing|before|needs? to|ready to)\b",
    re.IGNORECASE,
)
_CLAUSES = re.compile(r"[.;!?]\s|\n|, but ")


def cited(text: str) -> Iterator[tuple[str, str]]:
    """Pairs of "commit" or "tag" and a name."""
    for clause in _CLAUSES.split(text):
        for found in _COMMITS.finditer(clause):
            if _is_ours(clause, found):
                for name in re.findall(_HEX, found["refs"].lower()):
                    mixed = not name.isdigit() and not name.isalpha()
                    if mixed or (found["noun"] and not name.endswith("ced")):  # not "defaced"
                        yield "commit", name
        for found in _TAGS.finditer(clause):
            names = _NEXT.split(found["refs"] or found["before"].rstrip("."))
            tags = [name for name in names if _is_tag(name, found)]
            if tags and _is_ours(clause, found):
                yield from (("tag", name) for name in tags)


def versions(text: str) -> list[str]:
    """All that could be a release's tag, whatever the text calls it."""
    return [name for name in _VERSION.findall(text) if re.fullmatch(_NAME, name)]


def _is_ours(clause: str, found: re.Match[str]) -> bool:
    before = clause[max(0, found.start() - 40) : found.start()]
    after = clause[found.end() : found.end() + 30]
    denied = re.match(
        r"\W{0,2} (?:was|is|does|has been|has) (?:not|deleted|removed|missing)", after
    )
    return not denied and not _ELSEWHERE.search(before)


def _is_tag(name: str, found: re.Match[str]) -> bool:
    """A word after "tag" is usually just a word, and "tagged 12 files" names no tag."""
    if found["sure"] and found["quote"]:
        return True
    counts = re.fullmatch(r"[\d.]{1,4} [a-z]", name + found.string[found.end() : found.end() + 2])
    if name.isalpha() or counts:
        return False
    if re.search(r"\d\.\d|(?:^|[-/])v\d", name, re.IGNORECASE):
        return True
    compound = bool(re.fullmatch(r"[A-Za-z]\w*[-/].*", name))
    return compound and (bool(found["sure"]) or bool(re.search(r"\d", name)))
