"""The draws of a fit, with the data that they came from."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from . import _arrays, _native
from ._arrays import Complexes, Reals

#: The most bytes of states that are held at once, and those that are made at once to be passed over.
MOST_BYTES, BATCH_BYTES = 4 << 30, 16 << 20
ENTRY_BYTES = 16


class Draws(NamedTuple):
    """Each array begins with the chain and the draw."""

    data: _native.Data
    states: Complexes
    calibrations: Reals
    #: The purity, and the fidelity if there is a target.
    figures: dict[str, Reals]

    def probabilities(self, chain: int, draw: int) -> Reals:
        """The probability of each of the data's cells within its setting."""
        state, calibration = self.states[chain, draw], self.calibrations[chain, draw]
        return _arrays.reals(self.data.probabilities(state.tobytes(), calibration.tobytes()))

    def chains(self) -> int:
        return len(self.states)

    def batches(self) -> Iterator[Complexes]:
        return iter(self.states)


class Sampled(NamedTuple):
    """Draws as the sampler left them, which can be far smaller than their states."""

    data: _native.Data
    posterior: _native.Posterior

    def chains(self) -> int:
        return self.posterior.shape[0]

    def batches(self) -> Iterator[Complexes]:
        chains, draws, dim, _ = self.posterior.shape
        step = max(1, BATCH_BYTES // (ENTRY_BYTES * dim * dim))
        for start in range(0, chains * draws, step):
            yield _arrays.complexes(self.posterior.draws(start, start + step, False)[0], [-1, dim, dim])

    def expanded(self) -> Draws:
        if (size := ENTRY_BYTES * math.prod(self.posterior.shape)) > MOST_BYTES:
            raise MemoryError(f"the states take {size / 2**30:.1f} GiB; use summarize, or fit with fewer draws")
        chains, draws, *_ = shape = self.posterior.shape
        states, others = self.posterior.draws(0, chains * draws, True)
        calibrations, purity, fidelity = map(_arrays.reals, others)
        figures = {"fidelity": fidelity, "purity": purity}
        return Draws(
            self.data,
            _arrays.complexes(states, shape),
            calibrations.reshape(chains, draws, calibrations.size // (chains * draws)),
            {name: values.reshape(chains, draws) for name, values in figures.items() if values.size},
        )
