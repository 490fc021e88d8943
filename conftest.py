"""Set-up shared by the tests and the docstring examples."""

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import pandas_outliers  # noqa: F401

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _names_and_figures(doctest_namespace):
    doctest_namespace.update(np=np, pd=pd)
    yield
    plt.close("all")
