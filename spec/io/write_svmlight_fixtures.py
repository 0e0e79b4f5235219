"""Writes spec/io/svmlight_fixtures.lua: a file's text, and what scikit-learn reads in it.

Run from the repository's root: python3 spec/io/write_svmlight_fixtures.py
"""

import io

import numpy as np
from sklearn.datasets import load_svmlight_file

HARD_NUMBERS = """
    0 -0 +1 .5 5. 1e3 1E-3 -2.5e+2 007 0.1 16777217 16777219 16777217.0000001 1e-31 1e-32 1e31 1e32
    1.00000005960464477539062500 1.0000000596046448 1.0000000596046451 3.4028235e38 3.4028236e38
    1e-45 7e-46 1.1754942e-38 1.79769313486e+308 1e-999 1e99999999999999999999 nan NaN inf -Infinity
    123456789012345678901234567890 0.000000000000000000000000000000000012345
""".split() + ["0." + "0" * 900 + "25e901", "16777217." + "0" * 900 + "1"]


def near_ties(random):
    """Halfway between two floats, and just beside that, at several lengths."""
    for value in (10 ** random.uniform(-20, 20, 12)).astype("float32"):
        middle = (float(value) + float(np.nextafter(value, np.float32("inf")))) / 2
        yield from (f"{middle:.{digits}g}" for digits in (9, 15, 16, 17, 25))


def main():
    random = np.random.RandomState(1)
    numbers = HARD_NUMBERS + list(near_ties(random))
    lines = []
    for row in range(0, len(numbers), 4):
        indices = np.cumsum(random.randint(1, 1000, 4))
        pairs = " ".join(f"{i}:{number}" for i, number in zip(indices, numbers[row : row + 4]))
        lines.append(f"{random.randint(-1, 5):+d} qid:{2**62 + row // 20} {pairs}")
    lines.append(f"0.5 qid:{2**63 - 1}")
    text = "\n".join(lines) + "\n"
    x, y, qids = load_svmlight_file(
        io.BytesIO(text.encode()), dtype=np.float32, zero_based=True, query_id=True
    )
    arrays = {"labels": y, "values": x.data, "qids": qids}
    arrays.update(indices=x.indices, row_offsets=x.indptr)
    with open("spec/io/svmlight_fixtures.lua", "w", encoding="ascii") as out:
        out.write("-- Written by write_svmlight_fixtures.py.\n-- luacheck: no max line length\n")
        out.write(f"-- stylua: ignore\nreturn {{\n  text = [[\n{text}]],\n")
        for name, array in arrays.items():
            dtype = "float32" if name in ("labels", "values") else "int64"
            data = "".join(f"\\{byte}" for byte in array.astype(dtype).tobytes())
            out.write(f'  {name} = {{ dtype = "{dtype}", bytes = "{data}" }},\n')
        out.write("}\n")


if __name__ == "__main__":
    main()
