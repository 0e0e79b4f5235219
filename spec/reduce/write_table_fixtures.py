"""Writes spec/reduce/table_fixtures.lua: a table with gaps, and what NumPy and pandas make of it.

Run from the repository's root: python3 spec/reduce/write_table_fixtures.py
"""

import warnings

import numpy as np
import pandas as pd
from write_statistics_fixtures import lua

ROWS, WIDTH, Q = 13, 4, 0.7

random = np.random.RandomState(1)  # its stream is frozen
table = random.lognormal(1, 1, (ROWS, WIDTH)).round(2)
table[random.rand(ROWS, WIDTH) < [0, 0.3, 0.6, 0]] = np.nan
table[5, 1:] = np.nan
keys = random.randint(0, 6, table.size)
keys[np.flatnonzero(np.isnan(table))[:2]] = 6  # which has no number


def reductions(prefix, axis):
    names = {"sum": "sum", "product": "prod", "min": "min", "max": "max", "mean": "mean"}
    answers = {op: getattr(np, prefix + name)(table, axis) for op, name in names.items()}
    return answers | {"variance": getattr(np, prefix + "var")(table, axis, ddof=1)}


def by_key():
    groups = pd.Series(table.ravel()).groupby(keys)
    answers = {op: getattr(groups, op)() for op in "first last sum min max mean".split()}
    return answers | {"variance": groups.var(), "quantile": groups.quantile(Q)}


def fields(answers):
    return "{ " + ", ".join(f"{name} = {lua(numbers)}" for name, numbers in answers.items()) + " }"


def main():
    warnings.simplefilter("ignore")  # of rows with too few numbers
    parts = {
        "width": WIDTH,
        "q": Q,
        "values": lua(table),
        "keys": lua(keys),
        "columns": fields(reductions("", 0)),
        "numbers_of_columns": fields(reductions("nan", 0)),
        "numbers_of_rows": fields(reductions("nan", 1) | {"quantile": np.nanquantile(table, Q, 1)}),
        "numbers": fields(reductions("nan", None) | {"quantile": np.nanquantile(table, Q)}),
        "numbers_by_key": fields(by_key()),
    }
    lines = ["-- Written by write_table_fixtures.py.", "-- luacheck: no max line length"]
    lines += ["-- stylua: ignore", "return {"]
    lines += [*(f"  {name} = {text}," for name, text in parts.items()), "}", ""]
    with open("spec/reduce/table_fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines))


if __name__ == "__main__":
    main()
