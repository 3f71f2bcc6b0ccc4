"""The exceptions."""


class Error(Exception):
    """An input was refused. `str()` gives the diagnostic, with its source excerpt.

    `file` and `line` locate the first error, if it has a place.
    """

    def __init__(self, text: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(text)
        self.file = file
        self.line = line


class RunFailed(AssertionError):
    """Raised by `Result.raise_for_status`. `str()` gives the findings and mismatches."""


# Tracebacks name them as they are imported.
Error.__module__ = RunFailed.__module__ = "ipusim"
