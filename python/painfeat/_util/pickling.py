"""Makes pickles name a class by its public path, so that they outlive any move of the class.

Setting ``__module__`` would do that too, but would hide the source from `inspect` and editors.
"""

import copyreg
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeVar

C = TypeVar("C", bound=type)


class _Path(NamedTuple):
    """Unpickles as the object at a path such as ``painfeat.io:Signal``."""

    path: str

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self.path,)


class _Constructor(_Path):
    """Calls ``__new__`` of the class at that path, as pickle and copy do for any object."""

    def __call__(self, *arguments: object) -> object:
        cls = resolve_name(self.path)
        return cls.__new__(cls, *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (copyreg.__newobj__, _Path(self.path))  # type: ignore[attr-defined]


def pickled_as(package: str) -> Callable[[C], C]:
    """Decorate a class that `package` exports. Users' subclasses pickle in the usual way."""

    def register(cls: C) -> C:
        def reduce(instance: object) -> Any:  # noqa: ANN401
            usual: Any = instance.__reduce_ex__(2)
            _new_object, (_class, *arguments), *state = usual
            return _Constructor(f"{package}:{cls.__name__}"), tuple(arguments), *state

        copyreg.pickle(cls, reduce)
        return cls

    return register
