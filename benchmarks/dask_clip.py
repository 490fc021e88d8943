"""Clip 4 GB of Parquet on two workers of 1 GB: `python -m benchmarks.dask_clip [GB]`.

Two runs use `iqr`. The second ends one worker midway, and must write the same data. A third uses
`auto`. It needs three times the data's size in the temporary folder.
"""

import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

import pandas_outliers.dask  # noqa: F401

ROWS_PER_FILE, COLUMNS = 625_000, 10


def write_input(folder, gigabytes):
    folder.mkdir()
    count = round(gigabytes * 1e9 / (8 * ROWS_PER_FILE * COLUMNS))
    for i in range(count):
        # The level drifts, so a partition judged on its own would get other bounds.
        values = np.random.default_rng(i).standard_t(5, (ROWS_PER_FILE, COLUMNS)) + i / count
        pd.DataFrame(values).add_prefix("x").to_parquet(
            folder / f"{i:04}.parquet", use_dictionary=False
        )
    return sorted(folder.iterdir())


def read(path, log):
    with log.open("a") as lines:
        lines.write("read\n")
    return pd.read_parquet(path)


def watch(done, peaks, end_a_worker_when):
    """Note each child process's peak memory, and end the largest one when its time has come."""
    while not done.wait(0.05):
        sizes = {}
        for child in psutil.Process().children(recursive=True):
            try:
                sizes[child] = child.memory_info().rss
            except psutil.Error:
                continue
        peaks.append(max(sizes.values()))
        if end_a_worker_when and end_a_worker_when():
            max(sizes, key=sizes.get).kill()
            end_a_worker_when = None
            print("  ended a worker")


def clip(files, output, rule="iqr", end_after_passes=None):
    log, done, peaks = output.with_suffix(".log"), threading.Event(), []
    log.touch()

    def passes():
        return len(log.read_text().split()) / len(files)

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit="1GB", dashboard_address=None
    )
    with cluster, Client(cluster):
        is_time = end_after_passes and (lambda: passes() >= end_after_passes)
        watcher = threading.Thread(target=watch, args=(done, peaks, is_time))
        watcher.start()
        start = time.perf_counter()
        try:
            data = dd.from_map(read, files, log=log, meta=pd.read_parquet(files[0]).iloc[:0])
            data.outliers.clip(rule).to_parquet(output, write_index=False)
        finally:
            done.set()
            watcher.join()
    seconds = time.perf_counter() - start
    peak = max(peaks) / 1e6
    print(f"{rule}: {seconds:.0f} s, peak {peak:.0f} MB in a worker, {passes():.1f} passes")
    return passes()


def main(gigabytes=4):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = write_input(folder / "input", float(gigabytes))
        print(f"{sum(path.stat().st_size for path in files) / 1e9:.2f} GB in {len(files)} files")
        passes = clip(files, folder / "calm")
        clip(files, folder / "disturbed", end_after_passes=passes / 2 + 0.5)

        column = pd.concat(pd.read_parquet(path, columns=["x0"])["x0"] for path in files)
        low, high = column.quantile([0.25, 0.75])
        for i, path in enumerate(files):
            calm, disturbed = (
                pd.read_parquet(folder / run / f"part.{i}.parquet") for run in ("calm", "disturbed")
            )
            assert calm.equals(disturbed)
            by_pandas = pd.read_parquet(path)["x0"].clip(
                low - 1.5 * (high - low), high + 1.5 * (high - low)
            )
            np.testing.assert_allclose(calm["x0"], by_pandas, rtol=1e-14)
        print("Both runs wrote the same data, and its first column is what pandas gives.")
        shutil.rmtree(folder / "disturbed")
        clip(files, folder / "auto", "auto")


if __name__ == "__main__":
    main(*sys.argv[1:])
