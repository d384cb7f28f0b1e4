"""The SDK's real tool runner, against a mock model that sends given commands."""

import anyio

from tests.programs.model import Answer, model, text, tool_use

REQUEST = {"model": "mock", "max_tokens": 100, "messages": [{"role": "user", "content": "Go"}]}


def create(path, file_text):
    return {"command": "create", "path": f"/memories/{path}", "file_text": file_text}


def replace(path, old, new):
    return {"command": "str_replace", "path": f"/memories/{path}", "old_str": old, "new_str": new}


def insert(path, line, addition):
    where = {"path": f"/memories/{path}", "insert_line": line}
    return {"command": "insert", **where, "insert_text": addition}


def run(tool, *commands):
    """The model sends the commands as parallel calls of one turn. Returns their results."""
    import anthropic

    requests = []

    def respond(request):
        requests.append(request)
        if len(requests) > 1:
            return text("Done.")
        return Answer([tool_use("memory", each).blocks[0] for each in commands], "tool_use")

    async def run_async(url):
        async with anthropic.AsyncAnthropic(base_url=url, api_key="none") as client:
            await client.beta.messages.tool_runner(tools=[tool], **REQUEST).until_done()

    with model(respond) as url:
        if isinstance(tool, anthropic.lib.tools.BetaAsyncAbstractMemoryTool):
            anyio.run(run_async, url)
        else:
            with anthropic.Anthropic(base_url=url, api_key="none") as client:
                client.beta.messages.tool_runner(tools=[tool], **REQUEST).until_done()
    assert requests[0]["tools"] == [tool.to_dict()]
    return requests[1]["messages"][-1]["content"]
