"""What bench/rows/embedding.lua has worker.py define. Tables stay in NumPy's huge pages."""

import ctypes
import itertools
import pathlib

import torch


def bag_turns(indices, offsets, dtype):
    """Gives each call's indices and offsets, round and round."""
    bounds = torch.from_numpy(offsets).to(dtype)
    turns = torch.from_numpy(indices).to(dtype).reshape(-1, int(offsets[-1]))
    return itertools.cycle([(turn, bounds) for turn in turns]).__next__


def torch_lookup(stored, rows, format):
    table = torch.from_numpy(stored).reshape(rows, -1)
    if format.startswith("float"):
        return lambda bags: torch.embedding_bag(table, *bags, False, 0, False, None, True)[0]
    name = "byte" if format == "int8" else "4bit"
    pool = getattr(torch.ops.quantized, f"embedding_bag_{name}_rowwise_offsets").default
    return lambda bags: pool(table, *bags, False, 0, False, None, None, True)


def unrounded_first_bags(stored, rows, indices, offsets):
    bags = bag_turns(indices, offsets, torch.int32)()
    return torch_lookup(stored.astype("float32"), rows, "float32")(bags)


def load_fbgemm():
    """conda-forge's PyTorch has two copies of cpuinfo, and only libtorch's is filled in. Left to
    find the other, FBGEMM sees no AVX2 and runs its scalar reference, some 20 times slower."""
    ctypes.CDLL("libtorch.so", ctypes.RTLD_GLOBAL).cpuinfo_initialize()
    import fbgemm_gpu

    library = ctypes.CDLL(str(pathlib.Path(fbgemm_gpu.__file__).with_name("fbgemm.so")))
    sees_avx2 = library["_ZN6fbgemm20fbgemmHasAvx2SupportEv"]
    sees_avx2.restype = ctypes.c_bool
    assert sees_avx2() or not torch.backends.cpu.get_cpu_capability().startswith("AVX")


def fbgemm_lookup(stored, tables, rows, dim):
    """Of int8 tables, and without its bounds check, which is a pass of its own."""
    load_fbgemm()
    from fbgemm_gpu import split_table_batched_embeddings_ops_common as common
    from fbgemm_gpu import split_table_batched_embeddings_ops_inference as inference
    from fbgemm_gpu.split_embedding_configs import SparseType

    batch = inference.IntNBitTableBatchedEmbeddingBagsCodegen(
        [("", rows, dim, SparseType.INT8, common.EmbeddingLocation.HOST)] * tables,
        output_dtype=SparseType.FP32,
        bounds_check_mode=common.BoundsCheckMode.NONE,
        device="cpu",
    )
    batch.initialize_weights()
    assert batch.weights_host.numel() == stored.size, "FBGEMM pads these tables"
    batch.weights_host = torch.from_numpy(stored)
    return lambda bags: batch(*bags)
