"""A real embedder for `Dedup`: all-MiniLM-L6-v2 as ONNX, from the extra `semantic`."""

from collections.abc import Sequence
from pathlib import Path

try:
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from numpy.typing import NDArray
    from tokenizers import Tokenizer
except ImportError as error:
    raise ImportError(
        f"{error.name} is not installed; it comes with writegate's extra 'semantic': "
        'run pip install ".[semantic]" in the writegate checkout'
    ) from error

__all__ = ["MiniLM"]


class MiniLM:
    """`model` is a Hugging Face name, downloaded once (90 MB), or a folder with the same files."""

    def __init__(self, model: str = "Xenova/all-MiniLM-L6-v2") -> None:
        def file(name: str) -> str:
            return str(Path(model, name)) if Path(model).is_dir() else hf_hub_download(model, name)

        self._tokenizer = Tokenizer.from_file(file("tokenizer.json")).compile()
        self._session = onnxruntime.InferenceSession(
            file("onnx/model.onnx"), providers=["CPUExecutionProvider"]
        )

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encoded = [self._tokenizer.encode(t.encode(errors="replace").decode()) for t in texts]
        # The tokenizer pads every text to 128 tokens; facts are far shorter.
        width = max(sum(each.attention_mask) for each in encoded)
        ids = np.array([each.ids[:width] for each in encoded], np.int64)
        mask = np.array([each.attention_mask[:width] for each in encoded], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, inputs)[0]
        means = (tokens * mask[..., None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
        return np.asarray(means, np.float32)
