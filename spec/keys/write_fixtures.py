"""Writes spec/keys/fixtures.lua: a small table, and what pandas and NumPy make of its keys.

Run from the repository's root: python3 spec/keys/write_fixtures.py
Positions count from 0. The values have no NaN, which pandas would skip.
"""

import numpy as np
import pandas as pd

ROWS = 40
KEYS = [["small"], ["id"], ["hash"], ["level"], ["town"], ["flag", "level"], ["id", "town", "hash"]]

random = np.random.RandomState(1)  # its stream is frozen


def draw(pool, dtype):
    return np.array(pool, dtype)[random.randint(0, len(pool), ROWS)]


frame = pd.DataFrame(
    {
        "small": draw([-128, -1, 0, 3, 127], "int8"),
        "id": draw([-(2**63), 2**53, 2**53 + 1, 2**63 - 1], "int64"),
        "hash": draw([0, 2**63, 2**64 - 1], "uint64"),
        "level": draw([np.nan, -np.nan, 0.0, -0.0, -np.inf, 0.1, np.inf], "float64"),
        "town": draw(["Oslo", "Bern", "", "bern", "Berne"], object),
        "flag": draw([False, True], bool),
        "bytes": random.randint(-(2**31), 2**31, ROWS).astype("int32"),
        "ms": random.lognormal(3, 1, ROWS).round(2),
    }
)


def answers(keys):
    groups = frame.groupby(keys, dropna=False)
    descending = [nth % 2 == 0 for nth in range(len(keys))]
    turned = frame.sort_values(keys, ascending=[not down for down in descending], kind="stable")
    return {
        "keys": keys,
        "codes": groups.ngroup(),
        "order": np.lexsort([frame[key].to_numpy() for key in reversed(keys)]),
        "descending": descending,
        "turned": turned.index,
        "count": groups.size(),
        "sum": groups.bytes.sum(),
        "min": groups.bytes.min(),
        "max": groups.ms.max(),
        "mean": groups.ms.mean(),
        "variance": groups.ms.var(),
        "quantile": groups.ms.quantile(0.9),
    }


def lua(value):
    if isinstance(value, dict):
        return "{\n" + "".join(f"    {key} = {lua(item)},\n" for key, item in value.items()) + "  }"
    if isinstance(value, (list, np.ndarray, pd.Series, pd.Index)):
        return "{ " + ", ".join(map(lua, np.asarray(value).tolist())) + " }"
    return f'"{value}"' if isinstance(value, str) else repr(value).lower().replace("nan", "0 / 0")


def column(series):
    if series.dtype.kind == "O":
        return series
    return [series.dtype.name, series.to_numpy().tobytes().hex()]


def main():
    lines = ["-- Written by write_fixtures.py.", "-- luacheck: no max line length"]
    lines += ["-- stylua: ignore", "return {"]
    lines += [f"  columns = {lua({name: column(frame[name]) for name in frame})},"]
    lines += [*(f"  {lua(answers(keys))}," for keys in KEYS), "}", ""]
    with open("spec/keys/fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines))


if __name__ == "__main__":
    main()
