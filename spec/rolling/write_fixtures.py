"""Writes spec/rolling/fixtures.lua: pandas' rolling statistics of a short series with gaps.

Run from the repository's root: python3 spec/rolling/write_fixtures.py
pandas always skips NaNs. With min_periods=0 it also answers for windows that an edge cuts short.
"""

import numpy as np
import pandas as pd

N, OFFSETS, WIDTH, SECONDS = 24, [0, 2, 2, 13, 24], 3, 10

random = np.random.RandomState(1)  # its stream is frozen
values = pd.Series(random.randint(-400, 400, N) / 8)
values[[3, 9, 10, 11, 12, 20]] = np.nan
times = np.cumsum(random.randint(0, 7, N))
segment = np.repeat(np.arange(len(OFFSETS) - 1), np.diff(OFFSETS))


def lua(numbers):
    return "{ " + ", ".join("0 / 0" if x != x else repr(x) for x in np.ravel(numbers).tolist()) + " }"


def case(name, fields, rolling):
    answers = {op: getattr(rolling, op)() for op in ["sum", "mean", "min", "max"]}
    answers["variance"] = rolling.var()
    results = ", ".join(f"{op} = {lua(numbers.to_numpy())}" for op, numbers in answers.items())
    return f'  {{ name = "{name}", {fields}, {results} }},'


def main():
    table = pd.DataFrame(values.to_numpy().reshape(-1, WIDTH))
    timed = values.set_axis(pd.to_datetime(times, unit="s"))
    by_segment = f"w = 5, options = {{ offsets = {lua(OFFSETS)} }}"
    by_column = f"w = 3, options = {{ width = {WIDTH}, across = true }}"
    centred = "options = { center = true }"
    lines = [
        "-- Written by write_fixtures.py.",
        "-- luacheck: no max line length",
        "-- stylua: ignore",
        "return {",
        f"  values = {lua(values)},",
        f"  times = {lua(times)},",
        case("by count", "w = 4", values.rolling(4, min_periods=0)),
        case("centred and odd", f"w = 5, {centred}", values.rolling(5, min_periods=0, center=True)),
        case("centred and even", f"w = 4, {centred}", values.rolling(4, min_periods=0, center=True)),
        case("by group", by_segment, values.groupby(segment).rolling(5, min_periods=0)),
        case("down columns", by_column, table.rolling(3, min_periods=0)),
        case("by time", f"seconds = {SECONDS}", timed.rolling(f"{SECONDS}s", min_periods=0)),
        "}",
        "",
    ]
    with open("spec/rolling/fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines))


if __name__ == "__main__":
    main()
