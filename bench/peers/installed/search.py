"""What bench/rows/search.lua has worker.py define: a matrix product, and the best of each row."""

import numpy as np
import torch


def torch_search(table, queries, dim, k):
    rows = torch.from_numpy(table).reshape(-1, dim).T
    queries = torch.from_numpy(queries).reshape(-1, dim)
    return lambda: tuple(torch.topk(queries @ rows, k))


def numpy_search(table, queries, dim, k):
    rows, queries = table.reshape(-1, dim).T, queries.reshape(-1, dim)

    def search():
        scores = queries @ rows
        best = np.argpartition(scores, -k)[:, -k:]
        scores = np.take_along_axis(scores, best, 1)
        order = np.argsort(-scores)
        return np.take_along_axis(scores, order, 1), np.take_along_axis(best, order, 1)

    return search
