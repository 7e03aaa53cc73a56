"""Starts vLLM's engine with dummy weights, and ends. It takes the options of `vllm serve`."""

from vllm import EngineArgs, LLMEngine
from vllm.utils.argparse_utils import FlexibleArgumentParser

if __name__ == "__main__":
    parser = EngineArgs.add_cli_args(FlexibleArgumentParser(description=__doc__))
    parser.set_defaults(load_format="dummy", skip_tokenizer_init=True)
    engine = LLMEngine.from_engine_args(EngineArgs.from_cli_args(parser.parse_args()))
