"""XGBoost's and scikit-learn's sides of bench/rows/rank.lua."""

import time
import warnings

import numpy as np
import xgboost as xgb
from sklearn.datasets import load_svmlight_file
from write_fixtures import gradients, judge, matrix  # from spec/rank

xgb.set_config(nthread=1)
warnings.filterwarnings("ignore", message=".*manually specified the `updater`")


def metric(name, scores, labels, offsets=None):
    return judge(matrix(scores, labels, None if offsets is None else np.diff(offsets)), name)


class Rounds:
    """Two boosters that differ only in their objective. Their one feature never varies and their
    rate is 0, so a tree costs little and every round sees the same scores."""

    def __init__(self, scores, labels, offsets, k):
        self.data = xgb.DMatrix(
            np.zeros((len(scores), 1)), labels, base_margin=scores, group=np.diff(offsets), nthread=1
        )
        common = {"max_depth": 1, "eta": 0, "nthread": 1}
        pairs = {"lambdarank_pair_method": "topk", "lambdarank_num_pair_per_sample": k}
        self.ranking = xgb.Booster(common | pairs | {"objective": "rank:ndcg"}, [self.data])
        self.plain = xgb.Booster(common | {"objective": "reg:squarederror"}, [self.data])

    def seconds(self, booster):
        start = time.perf_counter()
        booster.update(self.data, booster.num_boosted_rounds())
        return time.perf_counter() - start

    def gradient_seconds(self, calls):
        return sum(self.seconds(self.ranking) - self.seconds(self.plain) for _ in range(calls))


def first_gradients(scores, labels, offsets, k, groups):
    rows = offsets[groups]
    data = matrix(scores[:rows], labels[:rows], np.diff(offsets[: groups + 1]))
    return gradients(data, "ndcg", k)


def read(path):
    x, labels, qids = load_svmlight_file(path, dtype=np.float32, zero_based=True, query_id=True)
    return labels, x.indptr, x.indices, x.data, qids
