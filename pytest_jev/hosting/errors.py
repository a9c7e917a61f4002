"""Failures of a hosting service's API. Every message names the cause and the fix, and contains no token."""


class HostingError(Exception):
    """The API returned no usable result."""


class ConfigurationError(HostingError):
    """An environment variable is missing or invalid."""


class AuthenticationError(HostingError):
    """The service rejected the token."""


class PermissionDeniedError(HostingError):
    """The token is valid, but lacks a permission."""


class NotFoundError(HostingError):
    """The resource does not exist, or the token cannot see it."""


class RateLimitError(HostingError):
    """A rate limit outlasts the time that the client waits."""


class OutageError(HostingError):
    """The service is unreachable, or returned a server error."""


class ArtifactError(HostingError):
    """One artifact is unusable; others may still be read."""


class ArtifactExpiredError(ArtifactError):
    """The service has deleted the artifact."""
