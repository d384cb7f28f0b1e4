"""The real mem0 on a local Qdrant, with a model and an embedder that record their input."""

import asyncio
import inspect
import json
import os
import sys
import tempfile
from contextlib import closing, contextmanager

from tests.conftest import need

#: mem0 reads its folder's name once, when it is imported, and writes there at once.
HOME = tempfile.TemporaryDirectory(prefix="mem0-home-")
KINDS = ["Memory", "AsyncMemory"]


def need_mem0():
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=HOME.name)
    for downloads_a_model in ("spacy", "fastembed"):
        sys.modules.setdefault(downloads_a_model, None)
    need("mem0", "langchain")


def facts(*texts):
    """A reply in the form that mem0's prompt asks for."""
    items = [{"id": str(n), "text": text, "attributed_to": "user"} for n, text in enumerate(texts)]
    return json.dumps({"memory": items})


class Rig:
    """A reply is taken from `replies`, or else from `answer`, a function of the prompt's text."""

    def __init__(self, kind, folder, **llm_config):
        import mem0

        self.folder = folder
        self.replies = []
        self.answer = lambda prompt: self.replies.pop(0)
        self.prompts = []
        self.embedded = []
        self.before_embedding = lambda text: None
        self.model = _model(self)
        store = {"embedding_model_dims": 8, "path": str(folder / "qdrant")}
        config = {
            "llm": {"provider": "langchain", "config": {"model": self.model, **llm_config}},
            "embedder": {"provider": "langchain", "config": {"model": _embedder(self)}},
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(folder / "history.db"),
        }
        self.inner = getattr(mem0, kind).from_config(config)
        self.client = self.inner.vector_store.client

    def payloads(self, collection="mem0"):
        rows, _ = self.client.scroll(collection, limit=10_000)
        return sorted((row.payload for row in rows), key=lambda each: each.get("created_at", ""))

    def texts(self):
        return [payload["data"] for payload in self.payloads()]

    def messages(self):
        return [row[0] for row in self.inner.db.connection.execute("SELECT content FROM messages")]

    def everything(self):
        """mem0's files, and all that it has sent to the model and the embedder."""
        files = [path.read_bytes() for path in self.folder.rglob("*") if path.is_file()]
        return b"".join(files).decode("latin-1") + repr([self.prompts, self.embedded])

    def close(self):
        self.inner.close()
        self.client.close()


def _model(rig):
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def _generate(self, messages, **options):
            prompt = repr([message.content for message in messages])
            rig.prompts.append(prompt)
            return ChatResult(generations=[ChatGeneration(message=AIMessage(rig.answer(prompt)))])

    return Scripted()


def _embedder(rig):
    from langchain_core.embeddings import DeterministicFakeEmbedding

    class Recording(DeterministicFakeEmbedding):
        def embed_query(self, text):
            rig.before_embedding(text)
            rig.embedded.append(text)
            return super().embed_query(text)

    return Recording(size=8)


@contextmanager
def offline(kind, folder, **llm_config):
    need_mem0()
    folder.mkdir(exist_ok=True)
    with closing(Rig(kind, folder, **llm_config)) as rig:
        yield rig


def done(result):
    """The result of a method of either kind of memory."""
    if inspect.iscoroutine(result):
        return asyncio.run(result)
    return result
