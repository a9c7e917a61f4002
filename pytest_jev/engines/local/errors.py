"""Errors of the embedded engine. Each message states the cause and the fix."""


class ModelError(Exception):
    """The model cannot be used, whatever the request."""


class FetchError(ModelError):
    """The download failed. Unlike a configuration error, a later run may succeed."""


class StoppedError(ModelError):
    def __init__(self) -> None:
        super().__init__("the embedded engine was stopped before it answered")


class RequestError(Exception):
    """This request cannot be answered, though another may be."""


class TooLargeError(RequestError):
    """The evidence and a question do not fit the context together."""
