"""What `attach` leaves in claude-mem's folder, and where."""

import json
from pathlib import Path

import attrs

from writegate._errors import ConfigError
from writegate._file_writes import replace_file
from writegate._records import LedgerEntry

#: Every claim id starts with this, which tells a ledger entry of claude-mem's from another host's.
CLAIM_PREFIX = "claude-mem:"


class Folder:
    """claude-mem's data folder. All that is writegate's lies in one folder inside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.json"
        self.database = path / "claude-mem.db"
        self.own = path / "writegate"
        self.attachment = self.own / "attached.json"
        self.launcher = self.own / "claude"
        self.ledger = self.own / "ledger.db"
        self.log = self.own / "gate.log"
        self.journals = self.own / "waiting"

    def worker_started_at(self) -> float:
        """In milliseconds, or 0 if that is not known."""
        try:
            return (self.path / "worker.pid").stat().st_mtime * 1000
        except FileNotFoundError:
            return 0


@attrs.frozen(kw_only=True)
class Attachment:
    """The wrapper reads this each time it starts. All paths are absolute."""

    #: The setting that the launcher has replaced, or None if there was none.
    previous: str | None
    claude: str
    config: str | None
    store: str
    shadow: bool
    #: Where `attach` was run, which is what relative paths in the config mean.
    directory: str
    #: In milliseconds, as claude-mem counts time.
    attached_at: float

    def save(self, folder: Folder) -> None:
        text = json.dumps(attrs.asdict(self), indent=2) + "\n"
        replace_file(folder.attachment, text.encode())


def is_claude_mems(entry: LedgerEntry) -> bool:
    return entry.owner == "host" and (entry.context.claim_id or "").startswith(CLAIM_PREFIX)


def load_attachment(folder: Folder) -> Attachment | None:
    if not folder.attachment.exists():
        return None
    try:
        return Attachment(**json.loads(folder.attachment.read_bytes()))
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{folder.attachment} is damaged; delete it, and attach again") from error
