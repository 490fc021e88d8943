"""The one path from a method's arguments to its rule, and to its result."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from ..detectors.base import DETECTORS, Detector, Rule
from ..detectors.combined import AnyOf, PerColumn
from ..detectors.external import Estimator, Marks, is_estimator
from ..detectors.rows.base import RowDetector
from ..table import Request, Table
from ..treatments.rows import Detect
from ..verb import VERBS, Verb
from .hints import SHARED, refuse_option, refuse_rule

DataT = TypeVar("DataT", pd.DataFrame, pd.Series)
Result = TypeVar("Result")
# Masks and scores: a Series for one column or for rows, else a frame.
Shaped: TypeAlias = pd.Series | pd.DataFrame


class AccessorBase(Generic[DataT]):
    # pandas builds an accessor at every access and in dir(), so this only keeps the data.
    def __init__(self, data: DataT) -> None:
        self._data: DataT = data

    # A method's parameters are the options of its detector or verb, and the keywords of every call.
    # So it hands on its `locals()`, and none can be forgotten.
    def _mask(self, detector: type[Detector], arguments: Mapping[str, Any]) -> Any:
        return self._run(Detect(), _built(detector, arguments), _built(Request, arguments))

    def _verb(self, verb: type[Verb], arguments: Mapping[str, Any]) -> Any:
        action, request = _built(verb, arguments), _built(Request, arguments)
        rule = resolve(
            verb.called, arguments["rule"], arguments["options"], self._labels(), request.columns
        )
        return self._run(action, rule, request)

    def _run(self, verb: Verb, rule: Rule, request: Request) -> Any:
        return self._on_table(lambda table: verb.run(rule, table), request)

    def _on_table(self, work: Callable[[Table], Result], request: Request) -> Result:
        if not isinstance(self._data, pd.DataFrame | pd.Series):
            raise TypeError(f"Outliers takes a pandas frame or Series, not {type(self._data)}.")
        # NaN and infinity have a meaning in every formula here, so NumPy need not remark on them.
        with np.errstate(all="ignore"):
            return work(Table(self._data, request))

    def _labels(self) -> Any:
        return self._data.columns if getattr(self._data, "ndim", 1) == 2 else None


def _built(owner: Any, arguments: Mapping[str, Any]) -> Any:
    return owner(**{each.name: arguments[each.name] for each in fields(owner)})


def resolve(
    method: str, rule: Any, options: Mapping[str, Any], labels: Any, columns: Any = None
) -> Rule:
    """`labels` are the data's column labels, or None for a Series."""

    def allow(name: str, valid: Collection[str] = ()) -> None:
        for option in options.keys() - valid:
            own = VERBS[method].defaults() if method in VERBS else ()
            refuse_option(method, name, option, options, [*valid, *SHARED, *own])

    if isinstance(rule, str) and rule in DETECTORS:
        allow(rule, DETECTORS[rule].defaults())
        return DETECTORS[rule](**options)
    if isinstance(rule, Rule):
        return rule.with_options(options) if options else rule
    if is_estimator(rule):
        allow("The detector", RowDetector.defaults())
        return Estimator(estimator=rule, **options)
    if callable(rule) or _is_mask(rule):
        allow("A function" if callable(rule) else "A mask")
        return Marks(rule)
    if not _is_several(rule, labels):
        refuse_rule(method, rule, options, labels, columns)
    if options:
        raise TypeError(
            f"With several rules, {min(options)}= could belong to any of them. Give each its "
            "options in a pair, as in [('iqr', {'threshold': 3}), 'mad']."
        )
    if _is_pair(rule):
        return resolve(method, rule[0], rule[1], labels)
    if isinstance(rule, Mapping):
        return PerColumn({k: resolve(method, each, {}, None) for k, each in rule.items()})
    return AnyOf([resolve(method, each, {}, None) for each in rule])


def _is_mask(rule: Any) -> bool:
    if isinstance(rule, list):
        return all(isinstance(item, bool | np.bool_) for item in rule)
    return isinstance(
        rule, pd.Series | pd.DataFrame | np.ndarray | pd.api.extensions.ExtensionArray
    )


def _is_pair(rule: Any) -> bool:
    return isinstance(rule, tuple) and len(rule) == 2 and isinstance(rule[1], Mapping)


def _is_several(rule: Any, labels: Any) -> bool:
    """Whether it is a list, pair or mapping of rules, and not of columns or numbers."""

    def is_no_rule(item: Any) -> bool:
        if isinstance(item, str):
            return item not in DETECTORS and labels is not None and item in labels
        return pd.api.types.is_scalar(item) or (isinstance(item, tuple) and not _is_pair(item))

    if isinstance(rule, Mapping):
        return bool(rule)
    is_list = isinstance(rule, list | tuple) and bool(rule)
    return _is_pair(rule) or (is_list and not all(map(is_no_rule, rule)))
