"""What storage raises. Each message is fit to show an operator."""

URL_USAGE = "Set SIGNOFF_DATABASE_URL to sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."


class StorageError(Exception):
    """The database cannot be used as it is set up."""


class Unavailable(StorageError):
    """The database is away, or full. Nothing was acknowledged, and a retry may work."""


class Busy(StorageError):
    """The write queue is full."""


class Tampered(StorageError):
    """A stored request is not what its audit events say."""

    def __init__(self, request_id: str) -> None:
        super().__init__(
            f"Request {request_id} was changed outside Signoff, so nothing more can be done with "
            "it. Run `signoff audit verify`."
        )
