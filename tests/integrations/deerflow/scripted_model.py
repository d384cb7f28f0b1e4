"""A model for DeerFlow's config file, which answers from a script."""

from contextlib import contextmanager

from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGeneration, ChatResult

_replies = []
_prompts = []


@contextmanager
def script(*replies):
    """Yields the prompts that the model gets. All the replies must be used."""
    _replies[:] = replies
    _prompts.clear()
    yield _prompts
    assert _replies == []


class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        _prompts.append(messages)
        return ChatResult(generations=[ChatGeneration(message=_replies.pop(0))])
