"""Running an exported model with onnxruntime and tokenizers alone."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import CPU_BUDGETS, Backend
from hf_sentiment.saved.layout import ONNX_MODEL, read_json
from hf_sentiment.text.tokens import Tokens

try:
    import onnxruntime
except ImportError as error:
    raise UserError('ONNX needs the onnx extra. In the project\'s folder, run: pip install ".[onnx]"') from error


class OnnxBackend(Backend):
    def __init__(self, folder: Path) -> None:
        config = read_json(folder / "config.json")
        self.labels = [config["id2label"][str(index)] for index in range(len(config["id2label"]))]
        self.is_transformer = config.get("encoder_config") is not None
        self.budget = CPU_BUDGETS["transformer" if self.is_transformer else "word vectors"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(folder / ONNX_MODEL, options, ["CPUExecutionProvider"])

    def batch_logits(self, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
        ids, mask = tokens.padded(rows)
        return self.session.run(None, {"input_ids": ids, "attention_mask": mask})[0]
