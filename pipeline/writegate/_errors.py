"""The errors that writegate raises. A verdict on a batch is a value, never one of these."""


class WritegateError(Exception):
    """The base of every error below."""


class ConfigError(WritegateError):
    """A configuration cannot be read, or a stage cannot be built or used as configured."""


class StartError(ConfigError):
    """A stage's lifespan cannot start. The cause is the stage's own exception."""


class StoreError(WritegateError):
    """A store cannot be opened, or cannot do what was asked."""


class StoreUnavailable(StoreError):
    """The store is unreachable, locked or full.

    A host's store raises this to have a batch deferred without using up an attempt.
    """


class InputError(WritegateError):
    """A file, or one event in it, cannot be read."""


def missing_extra(extra: str, package: str) -> str:
    return (
        f"{package} is not installed; it comes with writegate's extra '{extra}': "
        f'run pip install ".[{extra}]" in the writegate checkout'
    )
