"""Writes spec/contract/numpy_fixtures.lua: calls of the whole-array primitives, and NumPy's answers.

Run from the repository's root: python3 spec/contract/write_numpy_fixtures.py
Positions are NumPy's, from 0. Float inputs are quarters, so that every sum is exact.
"""

import numpy as np

DTYPES = "bool int8 uint16 int32 int64 uint64 float16 float32 float64".split()
LENGTH = 24
BOUNDS = [0, 0, 7, 7, 8, 24, 24]
SEGMENTS = list(zip(BOUNDS, BOUNDS[1:]))
FROM_0 = {"base": 0}

random = np.random.RandomState(1)  # its stream is frozen
inputs = {}


def named(name, array):
    inputs[name] = array
    return Input(name)


class Input(str):
    """The name of an array that several cases share."""


def draw(dtype):
    """Values with repeats, and an integer dtype's extremes."""
    if dtype == "bool":
        return random.randint(0, 2, LENGTH).astype(dtype)
    if np.dtype(dtype).kind == "f":
        return (random.randint(1, 12, LENGTH) * random.choice([-0.25, 0.25], LENGTH)).astype(dtype)
    limits = np.iinfo(dtype)
    pool = [limits.min, limits.min + 1, 0, 1, 2, 3, 77, limits.max - 1, limits.max]
    return np.array(pool, dtype)[random.randint(0, len(pool), LENGTH)]


def with_oddities(array):
    odd = array.copy()
    if array.dtype.kind == "f":
        odd[[1, 4, 9, 10, 15, 17, 20]] = [0.0, -0.0, -np.nan, np.inf, -0.0, np.nan, -np.inf]
    return odd


def descending_order(array):
    """NumPy has no stable descending sort, so this sorts negated order keys, with NaN last."""
    keys = np.searchsorted(np.sort(array), array)
    return np.argsort(np.where(array != array, 1, -keys), kind="stable")


def by_segment(function):
    return np.concatenate([np.atleast_1d(function(start, end)) for start, end in SEGMENTS])


def ordering_cases(name, a, probes):
    x, offsets = named(name, a), {"offsets": Input("offsets")}
    up, down = np.argsort(a, kind="stable"), descending_order(a)
    within = by_segment(lambda start, end: start + np.argsort(a[start:end], kind="stable"))
    yield "sort", [x], [a[up]]
    yield "sort", [x, {"descending": True}], [a[down]]
    yield "sort", [x, offsets], [a[within]]
    yield "argsort", [x, FROM_0], [up]
    yield "argsort", [x, {**offsets, **FROM_0}], [within]
    yield "topk", [x, 5, FROM_0], [a[down[:5]], down[:5]]
    _, first, counts = np.unique(a, return_index=True, return_counts=True)
    yield "unique", [x], [a[first], counts]
    yield "group", [x, FROM_0], [up, np.cumsum([0, *counts]), a[first]]
    yield "argmin", [x, FROM_0], [np.argmin(a)]
    yield "argmax", [x, FROM_0], [np.argmax(a)]
    yield "nonzero", [x, FROM_0], [np.flatnonzero(a)]
    ordered = named(f"sorted {name}", a[up])
    for side in ("left", "right"):
        places = np.searchsorted(a[up], inputs[probes], side)
        yield "searchsorted", [ordered, probes, {"side": side, **FROM_0}], [places]


def folding_cases(x):
    a, offsets = inputs[x], {"offsets": Input("offsets")}
    wide = "float32" if a.dtype == "float16" else a.sum().dtype
    yield "sum", [x, offsets], [by_segment(lambda start, end: a[start:end].sum(dtype=wide))]
    yield "scan", [x], [a.cumsum(dtype=wide)]
    yield "scan", [x, offsets], [by_segment(lambda start, end: a[start:end].cumsum(dtype=wide))]
    yield "scan", [x, {"op": "max"}], [np.maximum.accumulate(a)]
    filled = {"offsets": [0, 7, 8, 24]}
    yield "min", [x, filled], [np.minimum.reduceat(a, [0, 7, 8])]
    yield "max", [x, filled], [np.maximum.reduceat(a, [0, 7, 8])]
    if a.dtype.kind != "f":
        yield "reduce", [x, "product", filled], [np.multiply.reduceat(a, [0, 7, 8], dtype=wide)]
        yield "reduce", [x, "xor", filled], [np.bitwise_xor.reduceat(a, [0, 7, 8], dtype=a.dtype)]


def moving_cases(x, y):
    a, b, mask, positions = inputs[x], inputs[y], inputs["mask"], inputs["positions"]
    yield "select", [x, Input("mask")], [a[mask]]
    yield "where", [Input("mask"), x, y], [np.where(mask, a, b)]
    yield "gather", [x, Input("positions"), FROM_0], [a[positions]]
    yield "column", [x, 2, 4, FROM_0], [a.reshape(-1, 4)[:, 2]]
    yield "expand", [a[:6], Input("offsets")], [np.repeat(a[:6], np.diff(BOUNDS))]
    starts = np.flatnonzero([True, *(a[1:] != a[:-1])])
    yield "run_lengths", [x], [a[starts], np.diff([*starts, LENGTH])]
    target = a.copy()
    target[positions] = b
    yield "scatter", [x, Input("positions"), y, FROM_0], [target]
    yield "transform", [x, "<", y], [a < b]
    if a.dtype != "bool":
        target = a.copy()
        np.add.at(target, positions, b)
        if a.dtype.kind == "f" or a.itemsize == 8:  # narrower integers refuse to wrap
            yield "scatter", [x, Input("positions"), y, {"op": "sum", **FROM_0}], [target]
        yield "transform", [x, "-", y], [a - b]
        yield "transform", [x, "*", y], [a * b]
        yield "transform", [x, "/", y], [a / b]
        yield "histogram", [x, 7], list(np.histogram(a.astype("float64"), 7))


def rearranging_cases(x, y):
    a, b, mask = inputs[x], inputs[y], inputs["mask"]
    rows, row_mask = a.reshape(-1, 3), mask[:8]
    sparse = np.where(mask, np.zeros_like(a), a)
    yield "first_nonzero", [sparse, FROM_0], [np.flatnonzero(sparse)[0]]
    yield "select", [x, row_mask, {"width": 3}], [rows[row_mask].ravel()]
    yield "partition", [x, Input("mask")], [np.concatenate([a[mask], a[~mask]]), mask.sum()]
    yield "concat", [[x, a[:0], y]], [np.concatenate([a, b])]
    yield "reverse", [x], [np.flip(a)]
    yield "transpose", [x, 3], [rows.T.ravel()]
    if a.dtype != "bool":
        yield "diff", [x], [np.diff(a)]


def all_cases():
    named("offsets", np.array(BOUNDS))
    named("mask", draw("bool"))
    named("positions", random.randint(0, LENGTH, LENGTH).astype("int32"))
    yield "offsets", [np.diff(BOUNDS)], [np.array(BOUNDS)]
    tenths = named("tenths", np.arange(LENGTH) * 0.1)
    limits = {"min": 0.1, "max": 2.1}
    yield "histogram", [tenths, 20, limits], list(np.histogram(inputs[tenths], 20, (0.1, 2.1)))
    for dtype in DTYPES:
        x, y = named(dtype, draw(dtype)), named(f"other {dtype}", draw(dtype))
        probes = named(f"{dtype} probes", with_oddities(inputs[y]))
        yield from ordering_cases(f"{dtype} keys", with_oddities(inputs[x]), probes)
        yield from folding_cases(x)
        yield from moving_cases(x, y)
    for dtype in DTYPES:
        yield from rearranging_cases(Input(f"{dtype} keys"), Input(f"other {dtype}"))


def lua(value):
    if isinstance(value, Input):
        return f'{{ input = "{value}" }}'
    if isinstance(value, np.ndarray):
        return f'{{ dtype = "{value.dtype.name}", hex = "{value.tobytes().hex()}" }}'
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "{ " + ", ".join(map(lua, value)) + " }"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


def main():
    with np.errstate(all="ignore"):
        cases = [lua({"call": c, "args": a, "results": r}) for c, a, r in all_cases()]
    lines = ["-- Written by write_numpy_fixtures.py.", "-- luacheck: no max line length"]
    lines += ["-- stylua: ignore", "return {", "  inputs = {"]
    lines += [f'    ["{name}"] = {lua(array)},' for name, array in inputs.items()]
    lines += ["  },", "  cases = {", *(f"    {case}," for case in cases), "  },", "}", ""]
    with open("spec/contract/numpy_fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines))


if __name__ == "__main__":
    main()
