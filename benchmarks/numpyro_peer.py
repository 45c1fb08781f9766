"""The Ginibre posterior in NumPyro, set up to be as fast as we could make it.

The likelihood uses the same real, site-by-site contraction as qwaic. Trees stop at depth 5,
the metric stays the identity, and a whole chain is one compiled scan.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpy.typing import NDArray
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import NUTS

jax.config.update("jax_enable_x64", True)

Real = NDArray[np.float64]
Complex = NDArray[np.complex128]
Likelihood = Callable[[jax.Array], jax.Array]

WARMUP = 400
PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
# A Hermitian matrix is stored as its real plus its imaginary part.
COMPONENTS = (PAULIS.real + PAULIS.imag).reshape(4, 4)
PROJECTORS = np.array([(np.eye(4)[0] + sign * np.eye(4)[axis]) / 2 for axis in (1, 2, 3) for sign in (1, -1)])


def count_grid(table: str) -> Real:
    """The counts of a native table, with an axis of six projectors for each qubit."""
    rows = [line.split(",") for line in table.splitlines()[1:]]
    grid = np.zeros((6,) * len(rows[0][0]))
    for basis, outcome, count in rows:
        grid[tuple(2 * "XYZ".index(letter) + int(bit) for letter, bit in zip(basis, outcome, strict=True))] = count
    return grid


def on_every_qubit(matrix: Real, values: jax.Array, qubits: int) -> jax.Array:
    """Applies a matrix to each axis. Two at a time is XLA's fastest."""
    while qubits > 0:
        joint = np.kron(matrix, matrix) if qubits > 1 else matrix
        values = jnp.matmul(values.reshape(joint.shape[1], -1).T, joint.T)
        qubits -= 2
    return values.reshape(-1)


def log_likelihood(grid: Real) -> Likelihood:
    """The log likelihood of a stored Hermitian matrix of any trace."""
    qubits, counts = grid.ndim, grid.reshape(-1)
    phases = reduce(np.kron, [np.array([1, 1, 1j, 1])] * qubits)
    by_qubit = np.arange(2 * qubits).reshape(2, qubits).T.reshape(-1).tolist()

    def at(stored: jax.Array) -> jax.Array:
        entries = jnp.transpose(stored.reshape([2] * 2 * qubits), by_qubit)
        components = on_every_qubit(COMPONENTS, entries, qubits) * (phases.real + phases.imag)
        weights = on_every_qubit(PROJECTORS, components, qubits)
        return jnp.dot(counts, jnp.log(weights)) - counts.sum() * jnp.log(jnp.trace(stored))

    return at


def sample(grid: Real, chains: int, draws: int, seed: int) -> tuple[Complex, float]:
    """States of shape (chains, draws, D, D), and CPU seconds with warm-up but without compilation."""
    dim, likelihood = 2**grid.ndim, log_likelihood(grid)

    def model() -> None:
        prior = numpyro.distributions.Normal(0.0, 1.0).expand([2, dim, dim]).to_event()
        real, imaginary = jnp.asarray(numpyro.sample("factor", prior))
        left = jnp.concatenate([real + imaginary, imaginary - real], axis=1)
        numpyro.factor("data", likelihood(left @ jnp.concatenate([real, imaginary], axis=1).T))

    kernel = NUTS(model, adapt_mass_matrix=False, max_tree_depth=5)

    def transition(state: Any, _: None) -> tuple[Any, jax.Array]:
        following = kernel.sample(state, (), {})
        return following, following.z["factor"]

    def run_chain(state: Any) -> jax.Array:
        return jax.lax.scan(transition, state, length=WARMUP + draws)[1]

    states = [kernel.init(key, WARMUP, None, (), {}) for key in jax.random.split(jax.random.PRNGKey(seed), chains)]
    compiled = jax.jit(run_chain).lower(states[0]).compile()
    before = time.process_time()
    finished = [compiled(state).block_until_ready() for state in states]
    seconds = time.process_time() - before

    parts = np.stack(finished)[:, WARMUP:]
    factors = parts[:, :, 0] + 1j * parts[:, :, 1]
    unnormalized = factors @ np.conj(factors).swapaxes(-1, -2)
    return unnormalized / np.trace(unnormalized, axis1=-2, axis2=-1)[..., None, None], seconds


def ghz_fidelity(states: Complex) -> Real:
    """The fidelity of each state with |0...0> + |1...1>."""
    corners = states[..., [0, 0, -1, -1], [0, -1, 0, -1]]
    return np.asarray(corners.real.sum(axis=-1) / 2)


def worst_ess(grid: Real, states: Complex) -> float:
    """The least effective sample size of fidelity, purity, least eigenvalue and log likelihood."""
    likelihood = log_likelihood(grid)
    along_chain = jax.jit(lambda chain: jax.lax.map(likelihood, chain))
    figures = [
        ghz_fidelity(states),
        np.linalg.norm(states, axis=(-2, -1)) ** 2,
        np.linalg.eigvalsh(states).min(axis=-1),
        np.stack([along_chain(chain.real + chain.imag) for chain in states]),
    ]
    return min(float(effective_sample_size(figure)) for figure in figures)
