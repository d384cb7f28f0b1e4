"""The only place that asks which kind of store a pipeline has."""

from writegate._backends.builtin import BuiltinBackend
from writegate._backends.host import HostBackend
from writegate._backends.protocol import Backend
from writegate._protocols import History, Store
from writegate._sql.store import SqlStore


def choose_backend(
    store: Store, ledger: SqlStore | None, history: History | None = None
) -> Backend:
    if not callable(getattr(store, "save", None)):
        raise TypeError("a store has a save() method; for a path, use `async with open_store`")
    if isinstance(store, SqlStore):
        if history is not None:
            raise TypeError("a built-in store is its own history; leave `history` out")
        if ledger is None or ledger is store:
            return BuiltinBackend(store)
        history = store
    if ledger is None:
        return HostBackend(store, None, history)
    if not isinstance(ledger, SqlStore):
        raise TypeError("a ledger is a built-in store; for a path, use `async with open_store`")
    return HostBackend(store, BuiltinBackend(ledger), history)
