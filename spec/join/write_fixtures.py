"""Records pandas' joins in fixtures.lua and asof_fixtures.lua. Run it in the checkout."""

import numpy as np
import pandas as pd

POOLS = {
    "int64": [2**53, 2**53 + 1, 2**53 + 2, -(2**63), 2**63 - 1, -1, 0, 7],
    "uint64": [2**64 - 1, 2**64 - 2, 2**63, 2**63 + 1, 2**53 + 1, 0],
    "float64": [np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf, 0.1, 5e-324],
    "int16": [-3, -2, 0, 1, 2, 5],
    "bool": [False, True],
}

CASES = [([dtype], 24, 7) for dtype in POOLS if dtype != "bool"]
CASES += [(["int64", "uint64", "bool"], 60, 50), (["int16", "float64"], 9, 60)]

# The last column is the time.
ASOF_CASES = [([dtype], 24, 7) for dtype in POOLS if dtype != "bool"]
ASOF_CASES += [(["int16", "float64"], 40, 40), (["uint64", "bool", "int64"], 40, 50)]


def draw(random, dtypes, rows):
    pools = [np.array(POOLS[dtype], dtype) for dtype in dtypes]
    return pd.DataFrame({at: random.choice(pool, rows) for at, pool in enumerate(pools)})


def columns(frame):
    def column(values):
        data = "".join(f"\\{byte}" for byte in values.tobytes())
        return f'{{ dtype = "{values.dtype}", bytes = "{data}" }}'

    return "{ " + ", ".join(column(frame[name].to_numpy()) for name in frame) + " }"


def pairs(left, right, how):
    """Positions from 1, and 0 for none. pandas promises no order among a row's matches."""
    joined = left.assign(i=left.index + 1).merge(right.assign(j=right.index + 1), how=how)
    joined = joined.fillna({"j": 0}).sort_values(["i", "j"])
    lists = (", ".join(str(int(position)) for position in joined[name]) for name in "ij")
    return "{ " + ", ".join(f"{{ {positions} }}" for positions in lists) + " }"


def start(out):
    out.write(f"-- Written by write_fixtures.py, with pandas {pd.__version__}.\n")
    out.write("-- luacheck: no max line length\n-- stylua: ignore\nreturn {\n")


def write_sides(out, left, right):
    out.write(f"  {{\n    left = {columns(left)},\n    right = {columns(right)},\n")


def timed(random, dtypes, rows):
    """pandas takes only rows that are in order of time, and no NaN among the times."""
    frame = draw(random, dtypes, rows)
    time = len(dtypes) - 1
    return frame.dropna(subset=time).sort_values(time, kind="stable", ignore_index=True)


def asof_matches(left, right):
    *by, on = left
    joined = pd.merge_asof(left, right.assign(j=right.index + 1), on=on, by=by or None)
    return ", ".join(str(int(position)) for position in joined["j"].fillna(0))


def main():
    random = np.random.RandomState(1)
    with open("spec/join/fixtures.lua", "w", encoding="ascii") as out:
        start(out)
        for dtypes, left_rows, right_rows in CASES:
            left, right = draw(random, dtypes, left_rows), draw(random, dtypes, right_rows)
            write_sides(out, left, right)
            for how in ("inner", "left"):
                out.write(f"    {how}_pairs = {pairs(left, right, how)},\n")
            out.write("  },\n")
        out.write("}\n")
    with open("spec/join/asof_fixtures.lua", "w", encoding="ascii") as out:
        start(out)
        for dtypes, left_rows, right_rows in ASOF_CASES:
            left, right = timed(random, dtypes, left_rows), timed(random, dtypes, right_rows)
            write_sides(out, left, right)
            out.write(f"    j = {{ {asof_matches(left, right)} }},\n  }},\n")
        out.write("}\n")


if __name__ == "__main__":
    main()
