"""The exceptions, one for each status code of the service."""

from shardc._diagnostics import Diagnostic


class Error(Exception):
    """A call failed. `code`, `place`, `cause` and `fix` are those of its diagnostic."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic
        self.code = diagnostic.code
        self.place = diagnostic.place
        self.cause = diagnostic.cause
        self.fix = diagnostic.fix


class InvalidProgramError(Error):
    """The program, the mesh or an option is wrong."""


class UnsupportedError(Error):
    """The request is valid, but uses what this server does not support."""


class LimitError(Error):
    """The request is past a limit. Trying again does not help."""


class DeadlineError(Error):
    """The timeout, or the server's limit on time, passed."""


class UnavailableError(Error):
    """No server could be reached or started, or all were overloaded."""


class InternalError(Error):
    """A fault in shardc."""


class NoPlanWarning(UserWarning):
    """A call through `shardc.jit` gives the right result, but does not run a plan of shardc's."""
