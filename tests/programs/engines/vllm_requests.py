"""A small model under vLLM, with LLM's arguments as JSON. It serves, sleeps, and serves again."""

import json
import sys
from pathlib import Path

from vllm import LLM, SamplingParams

CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "dtype": "bfloat16",
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 4,
    "num_attention_heads": 16,
    "num_key_value_heads": 4,
    "vocab_size": 32000,
    "max_position_embeddings": 4_000_000,
}


def serve(llm):
    prompts = [{"prompt_token_ids": list(range(first, first + 100))} for first in range(3, 7)]
    answers = llm.generate(prompts, SamplingParams(max_tokens=12, temperature=0, detokenize=False))
    assert [len(answer.outputs[0].token_ids) for answer in answers] == [12] * 4


if __name__ == "__main__":
    Path("model").mkdir(exist_ok=True)
    Path("model/config.json").write_text(json.dumps(CONFIG))
    arguments = {"max_model_len": 2048, "max_num_seqs": 16, **json.loads(sys.argv[1])}
    llm = LLM("model", load_format="dummy", skip_tokenizer_init=True, **arguments)
    serve(llm)
    if arguments.get("enable_sleep_mode"):
        llm.sleep()
        llm.wake_up()
    serve(llm)
