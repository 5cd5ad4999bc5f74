"""The ways that work can stop. Each one decides what happens to the work next."""

from datetime import timedelta


class ViskaError(Exception):
    """A fault whose message is written for the operator, and shown without a traceback."""


class Refused(ViskaError):
    """Trying again cannot help: the input is bad, or the vendor said no for good."""


class NotFound(Refused):
    """What was named does not exist."""


class Taken(Refused):
    """Somebody else has it: a slot in the calendar, say."""


class Question(Refused):
    """It looks like a slip. A button named `yes` asks again with `key`, and it goes through."""

    def __init__(self, message: str, key: str, yes: str) -> None:
        super().__init__(message)
        self.key, self.yes = key, yes


class Transient(ViskaError):
    """Nothing happened on the other side, so trying again later is safe."""

    def __init__(self, message: str, retry_after: timedelta | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Uncertain(Transient):
    """The other side may have acted. A read can be repeated; a send must be reconciled first."""


class Waiting(ViskaError):
    """The work is sound but cannot run yet: a setting is missing, or a budget is spent."""

    def __init__(self, message: str, retry_after: timedelta = timedelta(minutes=15)) -> None:
        super().__init__(message)
        self.retry_after = retry_after
