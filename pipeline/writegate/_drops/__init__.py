"""Account for all that a stage takes out of a batch, whether or not it says so.

Records have no ids, so an edit has to be told from a removal by what the stage returned. Where
that is in doubt, the record counts as removed: a needless ledger entry loses nothing.
"""

from writegate._drops.accounting import account, needs_no_account

__all__ = ["account", "needs_no_account"]
