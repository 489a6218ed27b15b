"""Groups failed files by their cause, so that one wrong option is not reported for each."""

import re


class Failures:
    """The files that failed, by their cause."""

    def __init__(self) -> None:
        self.sources: set[str] = set()
        self._untold: dict[str, list[str]] = {}
        self._told: set[str] = set()

    def add(self, source: str, cause: str, may_tell: bool = False) -> bool:
        """Count a file's first failure, and tell whether to say it now. Otherwise it is `untold`.

        It is said now if the caller `may_tell`, unless the same cause, numbers aside, was said.
        """
        if source in self.sources:
            return False
        self.sources.add(source)
        without_numbers = re.sub(r"\d[\d.,]*", "", cause)
        if may_tell and without_numbers not in self._told:
            self._told.add(without_numbers)
            return True
        self._untold.setdefault(cause, []).append(source)
        return False

    def untold(self) -> list[str]:
        """Give a line for each cause that is left, with all of its files."""
        return [f"{', '.join(sources)}: {cause}" for cause, sources in self._untold.items()]
