"""Data and states in each form that the package takes, and what it refuses."""

import numpy as np
import pytest
from conftest import ROOT

import qwaic

KET = np.array([1, 2j, 0.5, -1]) / 2.5
COUNTS = qwaic.simulate(KET, 200, noise="white=0.2", seed=1).to_dict()
ROWS = [(basis, outcome, count) for basis in COUNTS for outcome, count in COUNTS[basis].items()]
NAMES = ["basis", "outcome", "count"]
MIXTURE = ROOT / "examples" / "models" / "normal-mixture.toml"


def estimate(data, **keywords):
    return qwaic.fit(data, models="ginibre", draws=200, **keywords).estimate


def test_every_form_of_the_same_counts_gives_the_same_estimate():
    import pandas as pd

    frame = pd.DataFrame(ROWS, columns=NAMES)
    wide = frame.pivot(index="basis", columns="outcome", values="count")
    shots = frame.loc[frame.index.repeat(frame["count"]), NAMES[:2]]
    forms = {
        "NumPy's keys and counts": {
            np.str_(b): {np.str_(o): np.int64(n) for o, n in c.items()} for b, c in COUNTS.items()
        },
        "tuples as keys": {tuple(b): {tuple(map(int, o)): n for o, n in c.items()} for b, c in COUNTS.items()},
        "an array for each basis": {basis: row.fillna(0).to_numpy() for basis, row in wide.iterrows()},
        "rows": ROWS,
        "records": frame.to_dict("records"),
        "columns": frame.to_dict("list"),
        "structured array": frame.to_records(index=False),
        "long frame": frame,
        "lost zeros": frame.astype({"outcome": int, "count": float}),
        "wide frame": wide,
        "unnamed index": pd.DataFrame(COUNTS).T,
        "single shots": shots,
        "series": shots.value_counts(),
    }
    expected = estimate(COUNTS)
    assert [name for name, data in forms.items() if estimate(data) != expected] == []


def test_frequencies_take_their_shots():
    frequencies = {basis: {outcome: n / 200 for outcome, n in counts.items()} for basis, counts in COUNTS.items()}
    assert qwaic.inspect(frequencies, shots=1e3).shots == pytest.approx(9000)
    with pytest.raises(ValueError, match="`shots`"):
        qwaic.fit(frequencies)


def test_every_form_of_the_same_target_gives_the_same_fidelity(tmp_path):
    import qutip

    ket = qutip.Qobj(KET, dims=[[2, 2], [1, 1]])
    np.save(tmp_path / "ket.npy", KET)
    projector = np.outer(KET, KET.conj())
    forms = [list(KET), projector, np.asfortranarray(projector), tmp_path / "ket.npy", ket, ket.dag(), ket.proj()]
    for target in ["|00>+2i|01>+0.5|10>-|11>", *forms]:
        found = estimate(COUNTS, target=target)
        assert found.fidelity.mean == pytest.approx((KET.conj() @ found.state @ KET).real, abs=1e-9)
    states = [qutip.Qobj(state) for state in qwaic.fit(COUNTS, models="ginibre").draws[0]]
    assert qwaic.criteria(COUNTS, states) == qwaic.criteria(COUNTS, np.array([state.full() for state in states]))


def test_qutip_orders_its_factors_as_a_table_does():
    import qutip

    counts = qwaic.simulate(qutip.tensor(qutip.basis(2, 1), qutip.basis(2, 0) + 1j * qutip.basis(2, 1)), 100)
    assert counts["ZY"] == {"10": 100}


MIXED = np.broadcast_to(np.eye(4) / 4, (8, 4, 4))
REFUSALS = [
    (lambda: qwaic.fit("absent.csv"), FileNotFoundError, "absent.csv"),
    (lambda: qwaic.fit(None), TypeError, "data of type NoneType"),
    (lambda: qwaic.fit([]), ValueError, "data is empty"),
    (lambda: qwaic.fit({}), ValueError, "data: "),
    (lambda: qwaic.fit(np.zeros((3, 2))), ValueError, r"\(2, shots, wires\)"),
    (lambda: qwaic.fit({"X": {"0": np.nan}}), ValueError, "not finite"),
    (lambda: qwaic.fit({"X": {"0": -1, "1": 5}}), ValueError, "negative"),
    (lambda: qwaic.fit({"XX": [1, 2]}), ValueError, "give 4"),
    (lambda: qwaic.fit({"basis": ["X"], "count": [1, 2]}), ValueError, "differ in length"),
    (lambda: qwaic.fit(COUNTS, model="ginibre"), TypeError, "use models"),
    (lambda: qwaic.fit(COUNTS, models="ginbre"), ValueError, "ginibre"),
    (lambda: qwaic.fit(COUNTS, seed=-1), ValueError, "seed=-1"),
    (lambda: qwaic.fit(COUNTS, chains="4"), TypeError, "chains='4'"),
    (lambda: qwaic.fit(COUNTS, threads=0), ValueError, "threads is 0"),
    (lambda: qwaic.fit(COUNTS, beta=np.nan), ValueError, "beta"),
    (lambda: qwaic.fit(COUNTS, postselect="1=0"), TypeError, "postselect"),
    (lambda: qwaic.fit(COUNTS, threshold=0.5), ValueError, "give a state with `target`"),
    (lambda: qwaic.fit(COUNTS, target=[1, 0]), ValueError, "target: the state has dimension 2"),
    (lambda: qwaic.fit(COUNTS, target=[np.nan] * 4), ValueError, "not finite"),
    (lambda: qwaic.fit(COUNTS, target=object()), TypeError, "target of type object"),
    (lambda: qwaic.fit(COUNTS, report="absent/page.html"), ValueError, "cannot write"),
    (lambda: qwaic.fit(np.zeros((5, 2)), models=MIXTURE), ValueError, r"column\(s\) x"),
    (lambda: qwaic.fit([0.5, np.nan, 1], models=MIXTURE), ValueError, "line 3"),
    (lambda: qwaic.criteria(COUNTS, MIXED[0]), ValueError, "shape"),
    (lambda: qwaic.criteria(COUNTS, MIXED[:1]), ValueError, "draws at least"),
    (lambda: qwaic.criteria(COUNTS, MIXED[:, :2, :2]), ValueError, "dimension 2"),
    (lambda: qwaic.criteria(COUNTS, MIXED - np.diag([1, 0, 0, -1])), ValueError, "chain 0, draw 0: .* eigenvalue"),
    (lambda: qwaic.criteria(COUNTS, MIXED * [1, 0, 0, 0]), ValueError, "forbids"),
    (lambda: qwaic.simulate("bell", 0), ValueError, "shots=0"),
    (lambda: qwaic.simulate("bell", 10, dims=[]), ValueError, "dims: "),
    (lambda: qwaic.rlct(), ValueError, "expression"),
    (lambda: qwaic.rlct("x^"), ValueError, r"x\^"),
    (lambda: qwaic.rlct("x", reduced_rank=[1, 1, 1, 0]), ValueError, "give it alone"),
    (lambda: qwaic.theory(MIXTURE), ValueError, "`at`"),
    (lambda: qwaic.study({"truth": "bell", "size": [10]}), ValueError, "unknown field `size`"),
]


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS, ids=[refusal[2] for refusal in REFUSALS])
def test_bad_input_raises_an_ordinary_exception(call, error, message):
    with pytest.raises(error, match=message):
        call()
