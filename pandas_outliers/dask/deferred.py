"""A Dask collection whose graph can be built only after some passes over the data."""

from collections.abc import Callable
from typing import Any, ClassVar
from uuid import uuid4

import numpy as np
from dask.dataframe.dask_expr import new_collection  # type: ignore[attr-defined]
from dask.dataframe.dask_expr._expr import Expr


def deferred(build: Callable[[], Any], meta: Any, divisions: tuple[Any, ...]) -> Any:
    """The collection that `build` returns. It is called once, when a result is first computed.

    The passes then run from the caller's process, like those of Dask's own `set_index`. In one
    graph with them, every partition would wait in memory for the last pass.
    """
    return new_collection(_Deferred(_Plan(build, meta, divisions)))  # type: ignore[no-untyped-call]


class _Plan:
    def __init__(self, build: Callable[[], Any], meta: Any, divisions: tuple[Any, ...]) -> None:
        self.meta = meta
        self.divisions = divisions
        self._build = build
        self._built: Any = None
        self._token = uuid4().hex

    def expression(self) -> Any:
        if self._built is None:
            with np.errstate(all="ignore"):
                self._built = self._build().expr
        return self._built

    def __dask_tokenize__(self) -> str:
        return self._token


class _Deferred(Expr):
    _parameters: ClassVar[list[str]] = ["plan"]  # type: ignore[misc]

    @property
    def _meta(self) -> Any:
        return self.plan.meta

    def _divisions(self) -> Any:
        return self.plan.divisions

    def _lower(self) -> Any:
        return self.plan.expression().simplify()
