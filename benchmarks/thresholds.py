"""Measures `qwaic rlct` on cases with known answers, on disguises of them, and on random functions.

A file of cases is a JSON list with the keys name, kind, variables, expressions, at, lambda and multiplicity.
"""

import argparse
import json
import random
import re
import resource
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from timing import COMMAND

NAME = re.compile(r"[A-Za-z]\w*")
Result = dict[str, Any]


class Polynomial:
    """Just enough arithmetic to multiply an expression out."""

    def __init__(self, terms: dict[tuple[str, ...], int]) -> None:
        self.terms = {names: number for names, number in terms.items() if number}

    def __add__(self, other: "Polynomial") -> "Polynomial":
        total = Counter(self.terms)
        total.update(other.terms)
        return Polynomial(total)

    def __neg__(self) -> "Polynomial":
        return Polynomial({names: -number for names, number in self.terms.items()})

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        total: Counter[tuple[str, ...]] = Counter()
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                total[tuple(sorted(left + right))] += a * b
        return Polynomial(total)

    def __pow__(self, power: "Polynomial") -> "Polynomial":
        result = self
        for _ in range(power.terms[()] - 1):
            result *= self
        return result


def expanded(expression: str) -> str:
    def operand(token: re.Match[str]) -> str:
        return f"P({{(): {token[0]}}})" if token[0].isdigit() else f"P({{('{token[0]}',): 1}})"

    value: Polynomial = eval(re.sub(r"\w+", operand, expression).replace("^", "**"), {"P": Polynomial})
    terms = (
        "*".join([f"{number:+}", *(f"{name}^{power}" for name, power in Counter(names).items())])
        for names, number in value.terms.items()
    )
    return "".join(terms) or "0"


@dataclass(frozen=True)
class Case:
    name: str
    ideal: bool
    expressions: list[str]
    at: dict[str, str]
    threshold: Fraction = Fraction(0)
    multiplicity: int = 0

    def run(self, *options: object) -> Result:
        used = set(NAME.findall(" ".join(self.expressions)))
        point = [f"--at={name}={value}" for name, value in self.at.items() if name in used]
        words = ["rlct", *self.expressions, *point, *["--ideal"] * self.ideal, *map(str, options), "--json"]
        result: Result = json.loads(subprocess.run([COMMAND, *words], capture_output=True, check=True).stdout)
        return result

    def is_contradicted_by(self, result: Result) -> bool:
        least, most = result["multiplicity_range"] or (1, self.multiplicity)
        enclosed = bound(result["lower"]) <= self.threshold <= bound(result["upper"])
        return not (enclosed and least <= self.multiplicity <= most)


def bound(text: str) -> Fraction | float:
    return float(text) if text == "inf" else Fraction(text)


def read_cases(path: Path) -> list[Case]:
    return [
        Case(
            case["name"],
            case["kind"] == "ideal",
            case["expressions"],
            dict(zip(case["variables"], case["at"], strict=True)),
            Fraction(case["lambda"]),
            case["multiplicity"],
        )
        for case in json.loads(path.read_text())
    ]


def term(rng: random.Random, names: list[str], least: int, most: int) -> str:
    return "*".join([rng.choice(["+1", "-1", "+2", "-2", "+3"]), *rng.choices(names, k=rng.randint(least, most))])


def disguised(case: Case, rng: random.Random, expand: bool) -> Case:
    """The case at the origin, after a local change of up to three coordinates and with unit factors."""
    names = list(case.at)
    order = rng.sample(names, len(names))
    images = {name: name for name in names}
    for place, name in enumerate(order[: rng.randint(1, 3)]):
        # Linear terms are triangular, so the Jacobian is invertible. Higher terms may be anything.
        later = order[place + 1 :]
        images[name] += term(rng, later, 1, 2) if later and rng.random() < 0.75 else term(rng, names, 2, 2)

    def image(name: re.Match[str]) -> str:
        value = case.at[name[0]]
        return f"({images[name[0]]})" if value == "0" else f"({value}+{images[name[0]]})"

    def rewritten(expression: str) -> str:
        text = NAME.sub(image, expression)
        if rng.random() < 0.7:
            text = f"({rng.choice([1, 2, -3])}{term(rng, names, 1, 2)})*({text})"
        return expanded(text) if expand else text

    return replace(case, expressions=[rewritten(text) for text in case.expressions], at=dict.fromkeys(names, "0"))


def random_case(rng: random.Random) -> Case:
    """Sparse sums, products and powers of them, which are often degenerate."""
    names = ["x", "y", "z", "w"][: rng.choice([2, 3, 3, 4])]

    def sparse(least: int, most: int) -> str:
        return "".join(term(rng, names, least, most) for _ in range(rng.randint(1, 3))).lstrip("+")

    def generator() -> str:
        return rng.choice(
            [
                f"{sparse(2, 4)}{term(rng, names, 2, 5)}",
                f"({sparse(1, 2)})*({sparse(1, 3)})",
                f"({sparse(1, 2)})^{rng.randint(2, 3)}{term(rng, names, 3, 5)}",
                f"({sparse(1, 2)})^2*({sparse(1, 2)}){term(rng, names, 4, 6)}",
            ]
        )

    count = rng.choice([1, 1, 2, 2, 3])
    return Case("random", count > 1, [generator() for _ in range(count)], dict.fromkeys(names, "0"))


def explosive_cases(rng: random.Random) -> list[Case]:
    """High powers of long sums, and large problems in 50 variables."""
    names = [f"x{k}" for k in range(50)]

    def long(terms: int, least: int, most: int) -> str:
        return "".join(term(rng, names, least, most) for _ in range(terms))

    problems = {
        "a power of a long sum": [f"({'+'.join(names)})^100+x0^3*x1-x7^5"],
        "a power that cancels": [f"({'+'.join(names[:10])}+1)^1000-1-x0"],
        "a power of a long polynomial": [f"({long(100, 2, 4)})^40{long(20, 5, 9)}"],
        "300 terms": [long(300, 3, 6)],
        "40 generators": [long(8, 2, 4) for _ in range(40)],
    }
    return [Case(name, len(own) > 1, own, dict.fromkeys(names, "0")) for name, own in problems.items()]


def report_limits(cases: list[Case]) -> None:
    for case in cases:
        start = time.perf_counter()
        result = case.run()
        print(f"{case.name}: {result['lower']} to {result['upper']} in {time.perf_counter() - start:.1f} s")
    print(f"at most {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB")


def excess(result: Result) -> float:
    """How far the estimate lies outside the bounds."""
    mean = result["estimate"]["mean"]
    return float(max(bound(result["lower"]) - mean, mean - bound(result["upper"]), 0))


def report_exactness(cases: Iterator[Case]) -> None:
    tally: Counter[str] = Counter()
    slowest = 0.0
    for case in cases:
        start = time.perf_counter()
        result = case.run("--no-estimate")
        slowest = max(slowest, time.perf_counter() - start)
        verdict = "WRONG" if case.is_contradicted_by(result) else "exact" if result["exact"] else "bounds"
        tally[verdict] += 1
        if verdict != "exact":
            print(verdict, case.name, result["lower"], result["upper"], " ".join(case.expressions)[:100])
    print(dict(tally), f"slowest {slowest:.2f} s")


def report_estimates(runs: Iterator[tuple[Case, Result]]) -> None:
    errors, scores, exact = [], [], 0
    for case, result in runs:
        if result["estimate"] is None:
            print("no estimate", case.expressions, result["lower"], result["upper"])
            continue
        mean, sd = result["estimate"]["mean"], result["estimate"]["sd"]
        errors.append(excess(result) / mean)
        scores.append(excess(result) / sd)
        exact += result["exact"]
        if errors[-1] > 0.025 or scores[-1] > 3 or not result["exact"]:
            print(case.name, case.expressions, result["lower"], result["upper"], f"{mean:.4f} +- {sd:.4f}")
    covered = sum(score <= 2 for score in scores)
    print(f"{len(errors)} estimates, {exact} exact, {covered} intervals meet the bounds")
    print(f"error: median {statistics.median(errors):.2%}, worst {max(errors):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["known", "disguised", "expanded", "estimates", "random", "explosive"])
    parser.add_argument("--cases", type=Path, default=COMMAND.parents[3] / "shared/reference/rlct-cases.json")
    parser.add_argument("--count", type=int, default=5, help="disguises of each case, or random functions")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    if options.mode == "explosive":
        report_limits(explosive_cases(rng))
        return
    if options.mode == "random":
        cases = [random_case(rng) for _ in range(options.count)]
        report_estimates((case, case.run("--estimate")) for case in cases)
        return
    cases = read_cases(options.cases)
    if options.mode == "known":
        report_exactness(iter(cases))
    elif options.mode == "estimates":
        report_estimates((own, own.run("--multiplicity", own.multiplicity, "--seed", options.seed)) for own in cases)
    else:
        report_exactness(disguised(own, rng, options.mode == "expanded") for own in cases * options.count)


if __name__ == "__main__":
    main()
