"""Writes spec/reduce/statistics_fixtures.lua: NumPy's means, variances and quantiles of a few rows.

Run from the repository's root: python3 spec/reduce/write_statistics_fixtures.py
NumPy gets the elements as float64, as it would otherwise compute narrow floats in their own dtype,
wrap the gap between two integers, and refuse the quantiles of booleans.
"""

import numpy as np

DTYPES = "bool int8 uint16 int32 int64 uint64 float16 float32 float64".split()
BOUNDS = [0, 1, 3, 10, 45]
QS = [0, 0.01, 0.25, 0.5, 0.6, 0.99, 1]

random = np.random.RandomState(1)  # its stream is frozen


def draw(dtype):
    if dtype == "bool":
        return random.randint(0, 2, BOUNDS[-1]).astype(dtype)
    if np.dtype(dtype).kind == "f":
        return random.lognormal(3, 1, BOUNDS[-1]).astype(dtype)
    return random.randint(np.iinfo(dtype).min, np.iinfo(dtype).max, BOUNDS[-1], dtype)


def lua(numbers):
    return "{ " + ", ".join("0 / 0" if x != x else repr(x) for x in np.ravel(numbers).tolist()) + " }"


def case(a):
    rows = np.split(a.astype("float64"), BOUNDS[1:-1])
    answers = {
        "mean": [row.mean() for row in rows],
        "variance": [row.var() for row in rows],
        "sample_variance": [row.var(ddof=1) if row.size > 1 else np.nan for row in rows],
        "quantiles": np.transpose([np.quantile(row, QS) for row in rows]),
    }
    fields = ", ".join(f"{name} = {lua(numbers)}" for name, numbers in answers.items())
    return f'{{ dtype = "{a.dtype.name}", hex = "{a.tobytes().hex()}", {fields} }}'


def main():
    lines = ["-- Written by write_statistics_fixtures.py.", "-- luacheck: no max line length"]
    lines += ["-- stylua: ignore", "return {", f"  offsets = {lua(BOUNDS)},", f"  qs = {lua(QS)},"]
    lines += [*(f"  {case(draw(dtype))}," for dtype in DTYPES), "}", ""]
    with open("spec/reduce/statistics_fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines))


if __name__ == "__main__":
    main()
