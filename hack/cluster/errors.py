"""What can go wrong with the local cluster."""


class ClusterError(Exception):
    """A part of the local cluster failed. The message is meant for a person."""


class ApiError(ClusterError):
    """The API server refused a request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


class UnreachableError(ClusterError):
    """A server gave no answer."""
