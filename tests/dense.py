"""The definitions, with every matrix written out. Slow, and independent of the product's algorithms."""

import csv
from functools import reduce

import numpy as np

PAULI = {"I": np.eye(2), "X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}


def product(factors):
    return reduce(np.kron, factors)


def matrix(entry):
    return np.array(entry["re"]) + 1j * np.array(entry["im"])


def random_state(dim, rank, seed):
    factor = np.random.default_rng(seed).normal(size=(dim, rank, 2)) @ [1, 1j]
    return factor @ factor.conj().T / np.linalg.norm(factor) ** 2


def effect(basis, outcome):
    signed = [(1 - 2 * int(bit)) * PAULI[letter] for letter, bit in zip(basis, outcome, strict=True)]
    return product([(np.eye(2) + pauli) / 2 for pauli in signed])


def cells(path, fixed=True):
    """The counts, effects and snapshots of the rows of a native table."""
    with open(path) as file:
        rows = [(row["basis"], row["outcome"], float(row["count"])) for row in csv.DictReader(file)]
    counts = np.array([row[2] for row in rows])
    effects, snapshots = [], []
    for basis, outcome, _ in rows:
        signed = [(1 - 2 * int(bit)) * PAULI[letter] for letter, bit in zip(basis, outcome, strict=True)]
        share = sum(row[2] for row in rows if row[0] == basis) / counts.sum()
        effects.append(effect(basis, outcome))
        snapshot = product([(np.eye(2) + 3 * pauli) / 2 for pauli in signed])
        snapshots.append(snapshot / (share * 3 ** len(basis)) if fixed else snapshot)
    return counts, np.array(effects), np.array(snapshots)


def expectations(operators, states):
    return np.einsum("xij,...ji->...x", operators, states).real


def function_of(states, function):
    values, vectors = np.linalg.eigh(states)
    return np.einsum("...ik,...k,...jk->...ij", vectors, function(values), vectors.conj())


def criteria(counts, effects, snapshots, states):
    share, mean = counts / counts.sum(), states.mean(axis=0)
    p = expectations(effects, states)

    def covariance(other):
        return share @ ((np.log(p) - np.log(p).mean(axis=0)) * (other - other.mean(axis=0))).sum(axis=0) / (len(p) - 1)

    step = 1e-5 * (states - mean)
    derivative = (function_of(mean + step, np.log) - function_of(mean - step, np.log)) / 2e-5
    return {
        "training_loss": -share @ np.log(p.mean(axis=0)),
        "quantum_training_loss": -share @ expectations(snapshots, function_of(mean, np.log)),
        "waic": covariance(np.log(p)),
        "qwaic": covariance(expectations(snapshots, function_of(states, np.log))),
        "qloo": covariance(expectations(snapshots, derivative)),
    }
