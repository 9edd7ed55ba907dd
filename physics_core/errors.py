"""The one exception that means "the input is at fault"."""

from collections.abc import Iterator
from contextlib import contextmanager


class KilnError(Exception):
    """A fault that the user can mend. Its message names the cause and the fix."""


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Puts `subject` in front of any KilnError raised inside."""
    try:
        yield
    except KilnError as error:
        raise KilnError(f"{subject}: {error}") from None
