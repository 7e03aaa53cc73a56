"""Runs a model of ONNX Runtime on ever larger batches, whose hidden results take 256 KiB a row."""

import argparse
import json

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper

parser = argparse.ArgumentParser()
parser.add_argument("rows", type=int, nargs="+")
parser.add_argument("--provider", type=json.loads, default={})
parser.add_argument("--shrink", action="store_true")
parser.add_argument("--log", action="store_true")
arguments = parser.parse_args()
if arguments.log:
    ort.set_default_logger_severity(1)

graph = helper.make_graph(
    [
        helper.make_node("MatMul", ["input", "up"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "down"], ["output"]),
    ],
    "two layers",
    [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["rows", 64])],
    [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
    [
        numpy_helper.from_array(np.zeros((64, 65536), np.float32), "up"),
        numpy_helper.from_array(np.ones((65536, 16), np.float32), "down"),
    ],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
providers = [("CUDAExecutionProvider", arguments.provider)]
session = ort.InferenceSession(model.SerializeToString(), providers=providers)  # mark: session
assert session.get_providers()[0] == "CUDAExecutionProvider"

options = ort.RunOptions()
if arguments.shrink:
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "gpu:0")
for rows in arguments.rows:
    session.run(None, {"input": np.zeros((rows, 64), np.float32)}, options)  # mark: run
