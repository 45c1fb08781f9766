"""Draws in the layout of ArviZ."""

from __future__ import annotations

import warnings
from itertools import product
from typing import Any

import arviz
import numpy as np
import xarray

from ._draws import Draws
from ._native import VERSION
from ._records import ResultWarning

#: The most numbers in a log likelihood, which take 2 GiB.
MOST_NUMBERS = 1 << 28
SAMPLE = ("chain", "draw")


def export(draws: Draws, dims: list[int], thin: int, log_likelihood: bool) -> Any:
    if thin < 1:
        raise ValueError(f"thin is {thin}; give a whole number of at least 1")
    chains, kept = range(draws.states.shape[0]), range(0, draws.states.shape[1], thin)
    groups = {"posterior": _posterior(draws, dims, thin)}
    if log_likelihood:
        groups |= _shots(draws, chains, kept)
    for group in groups.values():
        group.attrs.update(inference_library="qwaic", inference_library_version=VERSION)
        if "chain" in group.dims:
            group.coords.update({"chain": np.arange(len(chains)), "draw": np.arange(len(kept))})
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)


def _posterior(draws: Draws, dims: list[int], thin: int) -> xarray.Dataset:
    """Each free entry appears once, as a constant such as Im rho_00 would make ArviZ's diagnostics NaN."""
    states, gap = draws.states[:, ::thin], " " * (max(dims) > 10)
    labels = [gap.join(map(str, digits)) for digits in product(*map(range, dims))]
    rows, columns = np.triu_indices(len(labels), 1)
    coherences = states[..., rows, columns]
    return xarray.Dataset(
        {
            **{name: (SAMPLE, values[:, ::thin].copy()) for name, values in draws.figures.items()},
            "population": ((*SAMPLE, "level"), np.diagonal(states, axis1=2, axis2=3).real.copy()),
            "coherence_re": ((*SAMPLE, "entry"), coherences.real),
            "coherence_im": ((*SAMPLE, "entry"), coherences.imag),
        },
        {"level": labels, "entry": [f"{labels[i]},{labels[j]}" for i, j in zip(rows, columns, strict=True)]},
    )


def _shots(draws: Draws, chains: range, kept: range) -> dict[str, xarray.Dataset]:
    """ArviZ leaves out one value at a time, so a cell must be repeated for each of its shots."""
    settings, outcomes, counts = (np.array(column) for column in zip(*draws.data.cells(), strict=True))
    reason = None
    if np.any(counts % 1):
        reason = "the counts are not whole numbers of shots"
    elif counts.sum() * len(chains) * len(kept) > MOST_NUMBERS:
        reason = f"{counts.sum():,.0f} shots times {len(chains) * len(kept):,} draws take over 2 GiB; raise thin"
    if reason:
        warnings.warn(f"The log likelihood is left out, as {reason}.", ResultWarning, stacklevel=4)
        return {}
    cells = np.repeat(np.arange(len(counts)), counts.astype(int))
    probabilities = np.array([[draws.probabilities(chain, draw) for draw in kept] for chain in chains])
    # Rounding can put a probability at or below zero.
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    shots = {"shot": np.arange(len(cells))}
    return {
        "log_likelihood": xarray.Dataset({"outcome": ((*SAMPLE, "shot"), logs[..., cells])}, shots),
        "observed_data": xarray.Dataset({"outcome": ("shot", outcomes[cells])}, shots),
        "constant_data": xarray.Dataset({"setting": ("shot", settings[cells])}, shots),
    }
