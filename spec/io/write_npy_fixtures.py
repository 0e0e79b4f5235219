"""Writes spec/io/npy_fixtures.lua: files as NumPy really saves them, and what NumPy reads in them.

It needs NumPy 2 and ml_dtypes. Run from the repository's root:
python3 spec/io/write_npy_fixtures.py
"""

import io
import pickle
import string

import ml_dtypes
import numpy as np

DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version=version, allow_pickle=True)
    return file.getvalue()


def archived(array):
    file = io.BytesIO()
    np.savez(file, a=array)
    return file.getvalue()[:64]


def readable_files():
    for name in DTYPES:
        values = np.array([0, 1, 100, 7, 0, 3]).astype(name)
        yield name, saved(values)
        if values.itemsize > 1:
            yield f"big-endian {name}", saved(values.astype(values.dtype.newbyteorder(">")))
    cube = np.arange(24, dtype="int16").reshape(2, 3, 4)
    for major in (1, 2, 3):
        yield f"version {major}", saved(cube, (major, 0))
    yield "Fortran order", saved(np.asfortranarray(cube))
    yield "Fortran order, transposed", saved(np.arange(6, dtype="uint8").reshape(2, 3).T)
    yield "Fortran order, big-endian", saved(np.asfortranarray(cube.reshape(3, 1, 8), ">f8"))
    yield "no axes", saved(np.array(2.5, "float32"))
    yield "empty", saved(np.zeros(0))
    yield "empty rows", saved(np.zeros((3, 0, 2), "int32"))
    yield "64-bit extremes", saved(np.array([2**64 - 1, 2**53 + 1], "uint64"))


def refused_files():
    yield "npz", archived(np.arange(3))
    yield "pickled", saved(np.array([{}], object))
    yield "pickled", pickle.dumps([1, 2, 3], 4)
    yield "records", saved(np.zeros(1, [("x", "f4"), ("y", "i2")]))
    yield "complex", saved(np.zeros(1, "complex64"))
    yield "strings", saved(np.array(["a"]))
    yield "dates", saved(np.zeros(1, "datetime64[s]"))
    yield "long doubles", saved(np.zeros(1, np.longdouble))
    yield "bfloat16", saved(np.zeros(1, ml_dtypes.bfloat16))
    yield "float8", saved(np.zeros(1, ml_dtypes.float8_e4m3fn))
    yield "float8", saved(np.zeros(1, ml_dtypes.float8_e5m2))
    yield "raw bytes", saved(np.zeros(1, "V16"))


def spellings():
    """The descrs that NumPy reads as each of parprim's dtypes, and those that it does not."""
    codes = [kind + width for kind in "?bBdefhiu" for width in "1248"]
    names = sorted(name for name in np.sctypeDict if isinstance(name, str))
    descrs = [">float32", "<int8", "|bool", "<", ""] + names
    for code in list(string.ascii_letters + "?") + codes:
        descrs += [order + code for order in ("", "<", ">", "=", "|")]
    by_dtype = {}
    for descr in descrs:
        try:
            dtype = np.lib.format.descr_to_dtype(descr)
            order = "" if dtype.isnative else "big-endian "
            name = order + dtype.name if dtype.name in DTYPES else "refused"
        except TypeError:
            name = "refused"
        by_dtype.setdefault(name, []).append(descr)
    return by_dtype


def lua_bytes(data):
    plain = set(range(32, 127)) - set(b'"\\')
    text = "".join(chr(byte) if byte in plain else f"\\{byte:03d}" for byte in data)
    return f'"{text}"'


def main():
    lines = ["-- Written by write_npy_fixtures.py.", "-- luacheck: no max line length"]
    lines += ["-- stylua: ignore", "return {", "  readable = {"]
    for name, file in readable_files():
        array = np.load(io.BytesIO(file))
        data = array.astype(array.dtype.newbyteorder("<")).tobytes("C")
        shape = ", ".join(map(str, array.shape))
        lines.append(
            f'    {{ name = "{name}", dtype = "{array.dtype.name}", shape = {{ {shape} }}, '
            f"data = {lua_bytes(data)}, file = {lua_bytes(file)} }},"
        )
    lines += ["  },", "  refused = {"]
    for cause, file in refused_files():
        lines.append(f'    {{ cause = "{cause}", file = {lua_bytes(file)} }},')
    lines += ["  },", "  spellings = {"]
    for name, descrs in spellings().items():
        lines.append(f'    {{ dtype = "{name}", descrs = "{",".join(descrs)}," }},')
    lines += ["  },", "}", ""]
    with open("spec/io/npy_fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines))


if __name__ == "__main__":
    main()
