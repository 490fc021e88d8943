"""Threads, progress bars, interrupts and size limits."""

import ast
import io
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

import joblib
import pandas as pd
import pytest

import pandas_outliers
from pandas_outliers import parallel
from tests.support import normal


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_cores", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.usefixtures("eight_cores")
def test_threads_follow_the_usual_limits(monkeypatch):
    assert parallel.thread_count() == 8
    with joblib.parallel_config(n_jobs=3):
        assert parallel.thread_count() == 3
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(parallel.thread_count).result() == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert parallel.thread_count() == 2


@pytest.mark.usefixtures("eight_cores")
@pytest.mark.parametrize("rule", ["auto", "hampel", "knn", "ensemble", "leverage"])
def test_threads_change_no_result(rule, monkeypatch):
    frame = pd.DataFrame(normal(100_000, 3))
    threaded = frame.outliers.score(rule)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert frame.outliers.score(rule).equals(threaded)


@pytest.mark.usefixtures("eight_cores")
def test_an_interrupt_leaves_the_rest_undone():
    started, before = [], threading.active_count()

    def work(item):
        started.append(item)
        if item == 0:
            raise KeyboardInterrupt
        time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        parallel.in_threads(work, range(5000))
    assert len(started) < 5000
    assert threading.active_count() <= before


@pytest.mark.parametrize(
    ("is_terminal", "setting", "is_shown"),
    [(True, "", True), (False, "", False), (True, "0", False)],
)
def test_a_bar_shows_only_to_someone_watching(monkeypatch, is_terminal, setting, is_shown):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(parallel, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setenv("PANDAS_OUTLIERS_PROGRESS", setting)
    pd.DataFrame(normal(200, 2)).outliers.knn(by=["a", "b"] * 100)
    assert ("outliers:" in stream.getvalue()) == is_shown


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
@pytest.mark.parametrize(
    ("call", "printed"),
    [
        ("table(1_200_000, 14).outliers.lof()", "Use ensemble"),
        ("table(300, 500).outliers.contextual()", "at most 200 columns"),
        ("table(100_000, 2).outliers.lof(n_neighbors=50_000)", "fewer neighbours"),
        ("table(300_000, 1).outliers.adjusted_boxplot()", "done"),
        ("table(100_000, 1).outliers.hampel(window=50_001)", "done"),
        ("table(200_000, 2).round().outliers.dbscan(eps=5)", "done"),
    ],
)
@pytest.mark.slow
def test_under_a_cap_on_memory(call, printed):
    code = f"""
import resource
import numpy as np, pandas as pd, pandas_outliers
resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2)
def table(*shape):
    return pd.DataFrame(np.random.default_rng(0).normal(size=shape))
try:
    {call}
    print("done")
except ValueError as error:
    print(error)
"""
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=120, env=environment
    )
    assert printed in result.stdout, result.stderr


def test_a_stderr_that_can_only_write(monkeypatch):
    monkeypatch.setattr(sys, "stderr", type("Log", (), {"write": len})())
    assert not pd.DataFrame({"a": range(50), "b": range(50)}).outliers.hampel().any(axis=None)


def test_no_modules_import_each_other():
    """Imports inside functions and for type checkers count too."""
    package, imports = Path(pandas_outliers.__file__).parent, {}
    for path in package.rglob("*.py"):
        imports[path] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for alias in node.names:
                    stems = source / alias.name, source / alias.name / "__init__"
                    stems += source, source / "__init__"
                    files = (stem.with_suffix(".py") for stem in stems)
                    imports[path].add(next(file for file in files if file.exists()))
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100
