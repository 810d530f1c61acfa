"""The library's one error and one warning."""


class InputError(ValueError):
    """Data, an option or a file that cannot be used; the message says why and what to do."""


class NarrowsWarning(UserWarning):
    """The job went on, but part of its result needs a second look."""
