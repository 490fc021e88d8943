"""One pass over a Dask collection: work on each partition, and merge the small results."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from dask.delayed import delayed

from ..errors import silenced
from ..table import Groups, Request, Table
from ..table.groups import Keys

Part = TypeVar("Part")

_MERGED_AT_ONCE = 8


@dataclass
class _Shared:
    """What all rules of one call share: the result of the first pass, once that has run."""

    scan: Any = None


@dataclass(frozen=True)
class Partitions:
    data: Any
    request: Request
    shared: _Shared = field(default_factory=_Shared)

    @property
    def like(self) -> Table:
        """The data's columns, without rows."""
        return Table(self.data._meta, self.request)

    def reduce(
        self, work: Callable[[Table], Part], merge: Callable[[Sequence[Part]], Part]
    ) -> Part:
        task = delayed(_Task(work, self.request), traverse=False)
        parts = [delayed(_call)(task, partition) for partition in self.data.to_delayed()]
        while len(parts) > 1:
            starts = range(0, len(parts), _MERGED_AT_ONCE)
            parts = [delayed(_merge)(merge, parts[i : i + _MERGED_AT_ONCE]) for i in starts]
        result: Part = parts[0].compute()
        return result

    def reading(self, labels: Iterable[Hashable], like: Table) -> "Partitions":
        """With only these columns and the group keys, so that a pass reads no others."""
        if like.is_series:
            return self
        keys = [like.labels[position] for position in like.groups.key_positions]
        return Partitions(
            self.data[list(dict.fromkeys([*labels, *keys]))], Request(by=self.request.by)
        )


def groups_among(table: Table, keys: Keys) -> Groups:
    """A partition's groups, numbered as those of the whole table."""
    groups = table.groups
    if groups.ids is None:
        return groups
    return replace(groups, keys=keys, ids=groups.keys.positions_in(keys)[groups.ids])


@dataclass(frozen=True)
class _Task:
    work: Callable[[Table], Any]
    request: Request

    def on(self, partition: Any) -> Any:
        # What goes unjudged is counted over the whole table, not in each partition.
        with np.errstate(all="ignore"), silenced():
            return self.work(Table(partition, self.request))


def _call(work: _Task, partition: Any) -> Any:
    return work.on(partition)


def _merge(merge: Callable[[Sequence[Part]], Part], parts: Sequence[Part]) -> Part:
    with np.errstate(all="ignore"):
        return merge(parts)
