"""Writes spec/embedding/fixtures.lua: tables as PyTorch and FBGEMM pack them, and their look-ups.

Run from the repository's root, after `make bench-peers`:
build/bench/peers/bin/python spec/embedding/write_fixtures.py
"""

import fbgemm_gpu
import torch
from fbgemm_gpu.split_embedding_configs import SparseType
from fbgemm_gpu.split_table_batched_embeddings_ops_common import EmbeddingLocation, PoolingMode
from fbgemm_gpu.split_table_batched_embeddings_ops_inference import (
    IntNBitTableBatchedEmbeddingBagsCodegen,
)

ROWS = 7
LENGTHS = [0, 1, 3, 0, 19, 7, 0]
PACK = {
    "int8": torch.ops.quantized.embedding_bag_byte_prepack,
    "int4": torch.ops.quantized.embedding_bag_4bit_prepack,
}
POOL = {
    "int8": torch.ops.quantized.embedding_bag_byte_rowwise_offsets,
    "int4": torch.ops.quantized.embedding_bag_4bit_rowwise_offsets,
}
SPARSE_TYPES = {
    "float32": SparseType.FP32,
    "float16": SparseType.FP16,
    "int8": SparseType.INT8,
    "int4": SparseType.INT4,
}


def lua(value):
    """Tensors of integers become lists, and others the hex of their bytes."""
    if isinstance(value, torch.Tensor):
        if value.dtype in (torch.int32, torch.int64):
            return lua(value.tolist())
        return lua(value.contiguous().numpy().tobytes().hex())
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "{ " + ", ".join(map(lua, value)) + " }"
    return f'"{value}"' if isinstance(value, str) else str(value)


def draw_bags(lengths):
    offsets = torch.tensor([0, *lengths]).cumsum(0)
    count = int(offsets[-1])
    return torch.randint(ROWS, (count,)), offsets, torch.randn(count)


def draw_values(dim):
    return torch.randn(ROWS, dim) * torch.logspace(-2, 2, ROWS)[:, None]


def packings():
    awkward = [
        [-1, 0, 0.5, 2],
        [0, 0, 0, 0],
        [0.1, 0.1, 0.1, 0.1],
        [1000.3, 1000.3, 1000.4, 1000.3],  # float16 rounds the minimum up, past the maximum
        [0, 0.5, 2.5, 255],  # ties in int8
        [0, 0.5, 2.5, 15],  # and in int4
        [0, 1e-9, 3e-9, 2e-8],
        [1e-6, 3e-6, 7e-6, 2e-5],
        [-65000, 3, 100, 900000],
    ]
    for values in (torch.tensor(awkward), draw_values(2), draw_values(38)):
        packed = {format: pack(values) for format, pack in PACK.items()}
        yield {"dim": values.shape[1], "values": values, **packed}


def unusual_packings():
    """Rows that parprim would not quantise, among usual ones."""
    nan, inf = float("nan"), float("inf")
    odd = [[nan] * 4, [nan, 1, 2, 3], [1, 2, nan, 3], [1, inf, 2, 3], [-inf, 1, 2, 3], [7e4, 8e4, 9e4, 1e7]]
    values = torch.stack([torch.tensor(odd), torch.arange(24.0).view(6, 4)], 1).view(-1, 4)
    return {"dim": 4, **{format: pack(values) for format, pack in PACK.items()}}


def torch_lookups():
    for dim in (2, 12):
        values = draw_values(dim)
        indices, offsets, weights = draw_bags(LENGTHS)

        def bag(mode, **options):
            return torch.nn.functional.embedding_bag(
                indices, values, offsets, mode=mode, include_last_offset=True, **options
            )

        results = {"float32": {mode: bag(mode) for mode in ("sum", "mean", "max")}}
        results["float32"]["weighted"] = bag("sum", per_sample_weights=weights)
        # Row 0 as padding is what a pruned row is to parprim.
        padded = {mode: bag(mode, padding_idx=0) for mode in ("sum", "mean", "max")}
        for format, pool in POOL.items():
            arguments = (PACK[format](values), indices, offsets)
            results[format] = {
                "sum": pool(*arguments, include_last_offset=True),
                "weighted": pool(*arguments, per_sample_weights=weights, include_last_offset=True),
            }
        inputs = {"values": values, "indices": indices, "offsets": offsets, "weights": weights}
        yield {"dim": dim, **inputs, "results": results, "padded": padded}


def fbgemm_batch(specs, mode, **options):
    return IntNBitTableBatchedEmbeddingBagsCodegen(
        [("", ROWS, dim, SPARSE_TYPES[format], EmbeddingLocation.HOST) for format, dim in specs],
        pooling_mode=mode,
        output_dtype=SparseType.FP32,
        device="cpu",
        **options,
    )


def fbgemm_table(format, dim):
    """The bytes come from FBGEMM's own quantiser, and its module decides where each part goes."""
    values = draw_values(dim)
    if format.startswith("float"):
        return values, (values.to(getattr(torch, format)).view(torch.uint8), None)
    rows = torch.ops.fbgemm.FloatToFusedNBitRowwiseQuantizedSBHalf(values, int(format[3:]))
    return values, (rows[:, :-4], rows[:, -4:])


def fbgemm_lookups():
    specs = [("int8", 12), ("float32", 4), ("int4", 8), ("float16", 8)]
    values, parts = zip(*(fbgemm_table(*spec) for spec in specs))
    indices, offsets, weights = draw_bags([0, 5, 2, 3, 0, 9, 6, 1, 0, 4, 4, 2])
    pruned = torch.where(indices == 0, -1, indices)

    def run(mode, picks, *more):
        batch = fbgemm_batch(specs, mode)
        batch.initialize_weights()
        batch.assign_embedding_weights(list(parts))
        return batch, batch(picks.int(), offsets.int(), *more)

    batch, sums = run(PoolingMode.SUM, indices)
    stored = batch.split_embedding_weights(split_scale_shifts=False)
    tables = [
        {"format": format, "dim": dim, "values": table, "bytes": rows}
        for (format, dim), table, (rows, _) in zip(specs, values, stored)
    ]
    return {
        "tables": tables,
        "indices": indices,
        "pruned": pruned,
        "offsets": offsets,
        "weights": weights,
        "sum": sums,
        "weighted": run(PoolingMode.SUM, indices, weights)[1],
        "pruned_mean": run(PoolingMode.MEAN, pruned)[1],
    }


def main():
    torch.manual_seed(1)
    versions = f"PyTorch {torch.__version__} and fbgemm-gpu-cpu {fbgemm_gpu.__version__}"
    lines = [f"-- Written by write_fixtures.py, with {versions}."]
    lines += ["-- luacheck: no max line length", "-- stylua: ignore", "return {"]
    for name, cases in (("packings", packings()), ("lookups", torch_lookups())):
        lines += [f"  {name} = {{", *(f"    {lua(case)}," for case in cases), "  },"]
    lines += [f"  unusual = {lua(unusual_packings())},"]
    lines += [f"  batch = {lua(fbgemm_lookups())},", "}", ""]
    with open("spec/embedding/fixtures.lua", "w", encoding="ascii") as out:
        out.write("\n".join(lines))


if __name__ == "__main__":
    main()
