"""Writes spec/rank/fixtures.lua: a small ranking, and what XGBoost and scikit-learn make of it.

Run from the repository's root, with the packages xgboost-cpu and scikit-learn:
python3 spec/rank/write_fixtures.py
"""

import itertools
import json

import numpy as np
import sklearn
import xgboost as xgb
from sklearn import metrics

SIZES = [2, 1, 7, 45, 5, 3, 12]


def matrix(scores, labels, sizes=None, weights=None):
    """Its one feature is the row's number, and the scores are the margin that trees add to."""
    rows = np.arange(len(scores), dtype="float32")[:, None]
    return xgb.DMatrix(rows, labels, base_margin=scores, group=sizes, weight=weights, nthread=1)


def judge(data, metric, **parameters):
    """A function that gives XGBoost's metric for the margins, from a booster with no trees."""
    parameters.update(objective="rank:pairwise", eval_metric=metric, nthread=1)
    booster = xgb.train(parameters, data, 0)
    return lambda: float(booster.eval(data).split(":")[-1])


def gradients(data, objective, k, **parameters):
    """XGBoost has no call for these. A tree with a leaf for each row is refreshed under the
    objective; a leaf's cover is then the hessian, and its value -gradient / (hessian + 1)."""
    rows = np.arange(data.num_row(), dtype="float32")
    common = {"min_child_weight": 0, "eta": 1, "nthread": 1}
    shape = {"tree_method": "exact", "max_depth": 20, "reg_lambda": 0}
    tree = xgb.train(common | shape, xgb.DMatrix(rows[:, None], rows), 1)
    parameters.update(common, process_type="update", updater="refresh", reg_lambda=1)
    parameters.update(lambdarank_pair_method="topk", lambdarank_num_pair_per_sample=k)
    booster = xgb.train(parameters | {"objective": f"rank:{objective}"}, data, 1, xgb_model=tree)
    leaves = booster.predict(data, pred_leaf=True).astype(int).ravel()
    assert len(set(leaves)) == len(rows)
    nodes = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"][0]
    hessians = np.array(nodes["sum_hessian"])[leaves]
    return -np.array(nodes["split_conditions"])[leaves] * (hessians + 1), hessians


def make_inputs():
    random = np.random.RandomState(1)
    rows = sum(SIZES)
    scores = random.permutation(rows) / 16 - 2
    tied = np.round(scores * 2) / 2
    grades = random.randint(0, 5, rows)
    tied[55:60] = 1  # a group whose scores are all equal
    grades[60:63] = 0  # and one with nothing relevant
    grades[2] = 3
    return {
        "scores": scores,
        "tied": tied,
        "grades": grades,
        "binary": (grades > 2) * 1,
        "weights": random.randint(0, 17, rows) / 4,
        "group_weights": random.randint(1, 9, len(SIZES)) / 2,
        "offsets": np.cumsum([0] + SIZES),
    }


def case(peer, call, scores, labels, expected, **options):
    """Strings that name an input stand for it."""
    return dict(peer=peer, call=call, scores=scores, labels=labels, options=options, expected=expected)


def xgboost_metrics(x):
    def measured(call, metric, scores, labels, parameters=None, **options):
        weights = x.get(options.get("weights") or options.get("group_weights"))
        data = matrix(x[scores], x[labels], SIZES if "offsets" in options else None, weights)
        value = judge(data, metric, **(parameters or {}))()
        return case("XGBoost", call, scores, labels, value, **options)

    for scores in ("scores", "tied"):
        yield measured("auc", "auc", scores, "binary")
        yield measured("auc", "auc", scores, "binary", weights="weights")
    for k in (1, 3, 50):
        cut = {"k": k, "offsets": "offsets", "ties": "first"}
        for call, name, labels in ("ndcg", "ndcg", "grades"), ("average_precision", "map", "binary"):
            yield measured(call, f"{name}@{k}", "tied", labels, empty="one", **cut)
            zero = cut | {"empty": "zero", "group_weights": "group_weights"}
            yield measured(call, f"{name}@{k}-", "tied", labels, **zero)
        linear = {"ndcg_exp_gain": False}
        yield measured("ndcg", f"ndcg@{k}", "tied", "grades", linear, gain="linear", empty="one", **cut)
        yield measured("precision", f"pre@{k}", "tied", "binary", **cut)


def xgboost_gradients(x):
    def differentiated(objective, **options):
        labels = "binary" if objective == "map" else "grades"
        results = gradients(
            matrix(x["tied"], x[labels], SIZES, x.get(options.get("group_weights"))),
            objective,
            options.get("k", 32),
            ndcg_exp_gain="gain" not in options,
            lambdarank_normalization=options.get("normalize", True),
            lambdarank_score_normalization=options.get("normalize_scores", True),
        )
        options.update(objective=objective, offsets="offsets")
        return case("XGBoost", "gradients", "tied", labels, np.float32(results), **options)

    variants = [
        {},
        {"k": 3, "normalize": False, "group_weights": "group_weights"},
        {"k": 100, "normalize_scores": False},
    ]
    for objective, options in itertools.product(("ndcg", "pairwise", "map"), variants):
        yield differentiated(objective, **options)
    yield differentiated("ndcg", gain="linear")


def scikit_learn_metrics(x):
    peer, scores, grades, binary = "scikit-learn", x["scores"], x["grades"], x["binary"]
    yield case(peer, "auc", "tied", "binary", metrics.roc_auc_score(binary, x["tied"]))
    weighted = metrics.roc_auc_score(binary, x["tied"], sample_weight=x["weights"])
    yield case(peer, "auc", "tied", "binary", weighted, weights="weights")
    average = metrics.average_precision_score(binary, scores)
    yield case(peer, "average_precision", "scores", "binary", average)
    for k in (5, len(scores)):
        ndcg = metrics.ndcg_score([grades], [scores], k=k)
        yield case(peer, "ndcg", "scores", "grades", ndcg, k=k, gain="linear", empty="zero")
    yield from scikit_learn_ties(x)


def scikit_learn_ties(x):
    """It takes gains for labels, and one group at a time. A group of one row is beyond it."""
    peer, tied, grades = "scikit-learn", x["tied"], x["grades"]
    groups = [slice(*ends) for ends in itertools.pairwise(x["offsets"]) if grades[slice(*ends)].any()]
    average = metrics.average_precision_score
    yield case(peer, "average_precision", "tied", "binary", average(x["binary"], tied))
    each = [average(grades[rows] > 0, tied[rows]) for rows in groups]
    yield case(peer, "average_precision", "tied", "grades", np.mean(each), offsets="offsets")
    kinds = ("linear", grades), ("exp", 2**grades - 1)
    for k, (gain, gains) in itertools.product((1, 3, 10, 75), kinds):
        whole = metrics.ndcg_score([gains], [tied], k=k)
        yield case(peer, "ndcg", "tied", "grades", whole, k=k, gain=gain)
        each = [
            metrics.ndcg_score([gains[rows]], [tied[rows]], k=k) if len(tied[rows]) > 1 else 1
            for rows in groups
        ]
        yield case(peer, "ndcg", "tied", "grades", np.mean(each), k=k, gain=gain, offsets="offsets")


def lua(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + " }"
    if isinstance(value, np.ndarray):
        return "{ " + ", ".join(map(lua, value)) + " }"
    return json.dumps(value) if isinstance(value, (str, bool)) else str(value)


def main():
    x = make_inputs()
    cases = itertools.chain(xgboost_metrics(x), xgboost_gradients(x), scikit_learn_metrics(x))
    lines = [
        f"-- Written by write_fixtures.py, with XGBoost {xgb.__version__} and scikit-learn {sklearn.__version__}.",
        "-- luacheck: no max line length",
        "-- stylua: ignore",
        "return {",
        "  inputs = {",
        *(f"    {name} = {lua(values)}," for name, values in x.items()),
        "  },",
        "  cases = {",
        *(f"    {lua(each)}," for each in cases),
        "  },",
        "}",
    ]
    with open("spec/rank/fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
