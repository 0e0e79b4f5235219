"""Runs NumPy, pandas and PyTorch for bench/harness/python.lua, one command a line on its input.

It first answers with its process id, and with a line that describes the libraries.

array NAME DTYPE BYTES   followed by the bytes; defines NAME
run STATEMENT
results EXPRESSION       answers with a count, then `array|scalar DTYPE BYTES` and the bytes of each
time CALLS EXPRESSION    answers with the seconds that so many evaluations took
forget                   drops what was defined
"""

import functools
import importlib.metadata
import os
import sys
import timeit
import types

import numpy as np
import pandas as pd
import torch

CACHE_LINE = 64

torch.set_num_threads(1)
torch.set_grad_enabled(False)

commands, answers = sys.stdin.buffer, sys.stdout.buffer


def zeros(count, dtype):
    """Aligned as parprim's arrays are, which NumPy's own are not."""
    size = count * np.dtype(dtype).itemsize
    block = np.zeros(size + CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % CACHE_LINE :][:size].view(dtype)


def tensors():
    """Each array that is defined, as a tensor over the same memory."""
    arrays = {name: value for name, value in names.items() if isinstance(value, np.ndarray)}
    return types.SimpleNamespace(**{name: torch.from_numpy(a) for name, a in arrays.items()})


def in_rows(count):
    """Each array that divides into so many rows, as a matrix; and those as tensors."""
    arrays = {name: a for name, a in vars(tensors()).items() if len(a) % count == 0}
    matrices = {name: a.view(count, -1) for name, a in arrays.items()}
    plain = {name: matrix.numpy() for name, matrix in matrices.items()}
    return types.SimpleNamespace(**plain), types.SimpleNamespace(**matrices)


def run_starts(a):
    return np.flatnonzero(np.concatenate(([True], a[1:] != a[:-1])))


def run_lengths(a):
    starts = run_starts(a)
    return a[starts], np.diff(starts, append=a.size)


def group(keys, order):
    ordered = keys[order]
    starts = run_starts(ordered)
    return order, np.append(starts, keys.size), ordered[starts]


def packed_argsort(rows, positions):
    """A stable argsort of int32 by the vectorised sort, with each position below its key."""
    packed = rows.astype(np.int64)
    packed <<= 32
    packed |= positions
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def tieless_argsort(rows, starts):
    """The vectorised argsort, which is not stable, unless there turn out to be ties."""
    order = rows.argsort() + starts[:, None]
    ordered = rows.ravel().take(order)
    has_ties = (ordered[:, 1:] == ordered[:, :-1]).any()
    return rows.argsort(stable=True) + starts[:, None] if has_ties else order


def topk_by_partition(rows, k, starts):
    best = np.argpartition(rows, -k)[:, -k:]
    order = np.argsort(np.take_along_axis(rows, best, 1))[:, ::-1]
    positions = np.take_along_axis(best, order, 1) + starts[:, None]
    return rows.ravel()[positions], positions


def topk_by_sort(rows, k, starts):
    positions = np.argsort(rows)[:, : -k - 1 : -1] + starts[:, None]
    return rows.ravel()[positions], positions


def torch_topk(rows, k, starts):
    values, positions = torch.topk(rows, k)
    return values, positions.add_(starts[:, None])


def variances(a, starts, lengths):
    deviations = a - (np.add.reduceat(a, starts) / lengths).repeat(lengths)
    return np.add.reduceat(np.square(deviations, deviations), starts) / lengths


def sort_segments(a, ids):
    """Sorts int32 in segments by the vectorised sort, with each key below its segment's number."""
    packed = ids << 32
    packed += a
    packed.sort()
    return packed.astype(np.int32)


def top_two(ordered, starts, lengths):
    places = (starts + lengths)[:, None] - (1, 2)
    return ordered[places[places >= starts[:, None]]]


def medians(ordered, starts, lengths):
    return (ordered[starts + (lengths - 1) // 2].astype(float) + ordered[starts + lengths // 2]) / 2


HELPERS = (zeros, tensors, in_rows, run_lengths, group, packed_argsort, tieless_argsort)
HELPERS += (topk_by_partition, topk_by_sort, torch_topk)
HELPERS += (variances, sort_segments, top_two, medians)
names = {}


@functools.cache
def timer(expression):
    return timeit.Timer(expression, globals=names)


def answer(line, payload=b""):
    answers.write(f"{line}\n".encode() + payload)
    answers.flush()


def forget(_):
    names.clear()
    names.update({helper.__name__: helper for helper in HELPERS}, np=np, pd=pd, torch=torch)


def define_array(argument):
    name, dtype, size = argument.split()
    names[name] = zeros(int(size), np.uint8).view(dtype)
    commands.readinto(names[name])


def send_results(expression):
    results = eval(expression, names)
    results = results if isinstance(results, tuple) else (results,)
    arrays = [np.asarray(result) for result in results if result is not None]
    answer(len(arrays))
    for array in arrays:
        answer(f"{'array' if array.ndim else 'scalar'} {array.dtype} {array.nbytes}", array.tobytes())


def send_time(argument):
    calls, expression = argument.split(" ", 1)
    answer(timer(expression).timeit(int(calls)))


ACTIONS = {
    "array": define_array,
    "run": lambda statement: exec(statement, names),
    "results": send_results,
    "time": send_time,
    "forget": forget,
}


def description():
    version = importlib.metadata.version
    simd = np.show_config("dicts")["SIMD Extensions"]
    return (
        f"NumPy {np.__version__}: {(simd['baseline'] + simd.get('found', []))[-1]}. "
        f"PyTorch {torch.__version__}: {torch.backends.cpu.get_cpu_capability()}. "
        f"pandas {pd.__version__}, FBGEMM {version('fbgemm-gpu-cpu')}, "
        f"XGBoost {version('xgboost-cpu')}, scikit-learn {version('scikit-learn')}, "
        f"numexpr {version('numexpr')}"
    )


answer(os.getpid())
answer(description())
for command in commands:
    action, _, argument = command.decode().rstrip("\n").partition(" ")
    ACTIONS[action](argument)
