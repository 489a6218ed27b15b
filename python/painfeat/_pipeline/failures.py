"""Words why files failed, so that one wrong option is not said for each of them."""

import re


class Failures:
    """The files that failed, by their cause."""

    def __init__(self) -> None:
        self.sources: set[str] = set()
        self._untold: dict[str, list[str]] = {}
        self._told: set[str] = set()

    def add(self, source: str, cause: str) -> None:
        """Keep a file's first failure for later."""
        if source not in self.sources:
            self._untold.setdefault(cause, []).append(source)
        self.sources.add(source)

    def news(self, source: str, cause: str) -> list[str]:
        """Give a failure's line at once, unless one was given that differs only in its numbers."""
        kind = re.sub(r"\d[\d.,]*", "", cause)
        if kind in self._told or source in self.sources:
            self.add(source, cause)
            return []
        self._told.add(kind)
        self.sources.add(source)
        return [f"{source}: {cause}"]

    def untold(self) -> list[str]:
        """Give a line for each cause that is left, with all of its files."""
        return [f"{', '.join(sources)}: {cause}" for cause, sources in self._untold.items()]
