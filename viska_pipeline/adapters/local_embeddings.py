"""A sentence-embedding model in ONNX, run on this machine from a folder."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from viska_pipeline.core.faults import Refused, Waiting

MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = {"tokenizer.json": "tokenizer.json", "model.onnx": "onnx/model_quantized.onnx"}
_MAX_TOKENS = 256
_INSTALL = "a local model needs the extra: pip install 'viska-pipeline[embeddings]'"


def fetch(folder: Path) -> None:
    """The only download. A broken one leaves the folder as it was."""
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise Refused(_INSTALL) from error
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        try:
            got = {to: hf_hub_download(MODEL, at, local_dir=scratch) for to, at in _FILES.items()}
        except Exception as error:  # The hub's client raises its HTTP library's errors too.
            raise Refused(f"{MODEL} could not be downloaded: {error}") from error
        for name, path in got.items():
            shutil.move(path, folder / name)


class LocalModel:
    def __init__(self, folder: Path) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError as error:
            raise Waiting(_INSTALL) from error
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            raise Waiting(f"{folder} lacks {' and '.join(missing)}: run `viska embeddings fetch`")
        weights = (folder / "model.onnx").read_bytes()
        # Named by its bytes, so that another model in the same folder embeds all again.
        self.model = f"local/{hashlib.sha256(weights).hexdigest()[:16]}"
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a narrower base class.
            raise Waiting(f"the model in {folder} cannot be read: {error}") from error

    def estimate_usd(self, texts: Sequence[str]) -> float:
        return 0

    def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], float]:
        return [self._embed_one(text) for text in texts], 0

    def _embed_one(self, text: str) -> list[float]:
        """One at a time: on a CPU a batch gains nothing, and its padding costs."""
        ids = list(self._tokenizer.encode(text).ids)
        size = len(ids)
        given = {"input_ids": ids, "attention_mask": [1] * size, "token_type_ids": [0] * size}
        inputs = {each.name: [given[each.name]] for each in self._session.get_inputs()}
        vector: list[float] = self._session.run(None, inputs)[0][0].mean(axis=0).tolist()
        return vector
