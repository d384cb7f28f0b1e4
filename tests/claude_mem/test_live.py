"""The real claude-mem and the real Claude Code, with a mock model."""

import json
import os
import signal

import pytest

from tests.claude_mem.conftest import record
from tests.programs.claude_mem import eventually
from tests.programs.model import Failure

SECRET = "ghp_" + "Zx9Qw7Er5Ty3Ui1Op0As8Df6Gh4Jk2LmNbVc"
POLICY = """
stages:
  - writegate_stages:Redact
  - {class: "writegate_stages:AgentFilter", kwargs: {deny_agents: [Explore]}, apply_to: subagent}
  - class: writegate_stages:PlanScope
    kwargs: {allow: ["src/**"], action: reject}
    apply_to: subagent
  - writegate_stages:Provenance
  - writegate_stages:Dedup
"""
EXPLORER = {"agentId": "a1", "agentType": "Explore"}
BUILDER = {"agentId": "a2", "agentType": "builder"}
NO_CREDIT = Failure(400, "invalid_request_error", "Your credit balance is too low")


def verdicts(host):
    return [(entry.status, entry.stage, entry.reason) for entry in host.ledger()]


def test_a_working_day(host, observer):
    """Each piece of work is stored once or is in the ledger, through all that a day can bring."""
    observer.answers |= {
        "secret": record("Deploys use a token", f"<narrative>It is {SECRET} now.</narrative>"),
        "explored": record("The explorer looked around"),
        "first": record("Prices are kept in cents"),
        "again": record("prices are kept in cents."),
        "a": record("Carts expire after a day"),
        "b": record("Orders are numbered by shop"),
        "c": record("Refunds need a manager"),
        "before": record("Taxes depend on the country"),
        "refused": record("The explorer looked again"),
        "during": NO_CREDIT,
        "after": record("Invoices are sent monthly"),
        "summary": f"<summary><request>Ship it</request><learned>{SECRET}</learned></summary>",
    }
    host.attach(POLICY)
    with host.running():
        host.begin("s1")
        for name, agent in [("secret", {}), ("explored", EXPLORER), ("first", {}), ("again", {})]:
            host.use_tool("s1", f"WORK_{name}", **agent)
            host.finish()

        observer.may_answer.clear()
        for name in "abc":
            host.use_tool("s1", f"WORK_{name}")
        observer.may_answer.set()
        host.finish()

        observer.may_answer.clear()
        for name, agent in [("before", {}), ("refused", EXPLORER), ("during", {}), ("after", {})]:
            host.use_tool("s1", f"WORK_{name}", **agent)
        observer.may_answer.set()
        host.paused()
        assert host.queue_depth == 4

        observer.answers["during"] = record("Coupons cannot be combined")
        host.stop("s1", "WORK_summary")
        host.finish()

        assert host.titles() == [
            "Deploys use a token",
            "Prices are kept in cents",
            "Carts expire after a day",
            "Orders are numbered by shop",
            "Refunds need a manager",
            "Taxes depend on the country",
            "Coupons cannot be combined",
            "Invoices are sent monthly",
        ]
        assert host.rows()[0]["narrative"] == "It is [REDACTED] now."
        [summary] = host.rows("session_summaries")
        assert (summary["request"], summary["learned"]) == ("Ship it", "[REDACTED]")
        assert verdicts(host) == [
            ("rejected", "AgentFilter", "agent_refused"),
            ("rejected", "Dedup", "duplicate"),
            ("rejected", "AgentFilter", "agent_refused"),
        ]
        assert host.ledger()[1].earlier_id == host.rows()[1]["id"]
        asked = [name for name in observer.asked if name != "opening"]
        assert sorted(asked) == sorted([*observer.answers.keys() - {"opening"}, "during"])
        # The worker stored these itself, so it has told its viewer and its vector index.
        assert all(row["generated_by_model"] for row in host.rows())

        assert host.writegate("restore", "claude-mem", host.ledger()[0].id).returncode == 0
        assert "The explorer looked around" in json.dumps(host.request("search?query=explorer"))
        assert host.rows()[-1]["agent_type"] == "Explore"
        assert len(host.ledger()) == 2

    kept = [path.read_bytes() for path in host.folder.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in content for content in kept)
    monitor = host.writegate("monitor", host.folder / "writegate/gate.log")
    assert "agent_refused" in monitor.stdout


def test_each_row_has_its_own_agent_and_files(host, observer):
    """Stages and rows get a call's true agent and edits, also for equal and for long calls."""
    claims = "<files_modified><file>/shop/src/invented.py</file></files_modified>"
    observer.answers |= {
        "same": record("The readme lists the shops"),
        "edit": record("Carts are now saved", claims),
        "outside": record("The settings were tidied"),
        "long": record("A long module was written"),
        "last": record("The explorer came last"),
    }
    long_file = {"file_path": "/shop/src/long.py", "content": "x = 1\n" * 20_000}
    host.attach(POLICY)
    with host.running():
        host.begin("s1")
        observer.may_answer.clear()
        host.use_tool("s1", "WORK_same", **EXPLORER)
        host.use_tool("s1", "WORK_same")
        host.use_tool("s1", "WORK_edit", "Edit", {"file_path": "/shop/src/cart.py"})
        host.use_tool("s1", "WORK_outside", "Edit", {"file_path": "/shop/.env"}, **BUILDER)
        host.use_tool("s1", "WORK_long", "Write", long_file, **BUILDER)
        host.use_tool("s1", "WORK_last", **EXPLORER)
        eventually(lambda: len(host.journal()) == 6)
        observer.may_answer.set()
        host.finish()
    columns = ("title", "agent_type", "files_modified", "concepts")
    assert [tuple(row[name] for name in columns) for row in host.rows()] == [
        ("The readme lists the shops", None, "[]", "[]"),
        ("Carts are now saved", None, '["/shop/src/cart.py"]', '["writegate-unsupported_edit"]'),
        ("A long module was written", "builder", '["/shop/src/long.py"]', "[]"),
    ]
    assert [entry.reason for entry in host.ledger()] == [
        "agent_refused",
        "out_of_scope",
        "agent_refused",
    ]
    context = host.ledger()[1].context
    assert (context.project, context.content_session_id, context.cwd) == ("shop", "s1", "/shop")
    assert (context.scope, context.agent_id) == ("subagent", "a2")
    assert context.evidence.files_modified == ("/shop/.env",)


def test_outages_keep_the_work(host, observer):
    """No failure of the provider confirms a message, whatever claude-mem alone makes of it."""
    failures = [
        Failure(402, "billing_error", "Payment required"),
        Failure(422, "invalid_request_error", "Unprocessable"),
        Failure(429, "rate_limit_error", "Slow down"),
        Failure(401, "authentication_error", "invalid x-api-key"),
        Failure(529, "overloaded_error", "Overloaded"),
    ]
    host.attach()
    with host.running():
        host.begin("s1")
        for number, failure in enumerate(failures, 1):
            observer.answers[str(number)] = record(f"Shop {number} is open")
            observer.answers["1"] = failure
            host.use_tool("s1", f"WORK_{number}")
            host.paused(number)
            assert host.queue_depth == number
        observer.answers |= {"1": record("Shop 1 is open"), "6": record("Shop 6 is open")}
        host.use_tool("s1", "WORK_6")
        host.finish()
    assert host.titles() == [f"Shop {number} is open" for number in range(1, 7)]
    assert host.ledger() == []


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (Failure(400, "invalid_request_error", "messages.2: this is malformed"), "bad_request"),
        (Failure(400, "invalid_request_error", "prompt is too long: 9 > 8"), "context_overflow"),
    ],
)
def test_a_hopeless_message_is_given_up(host, observer, failure, reason):
    """After three tries it is in the ledger, scrubbed, and the work behind it goes on."""
    observer.answers |= {"bad": failure, "1": record("One"), "2": record("Two")}
    host.attach()
    with host.running():
        host.begin("s1")
        host.use_tool("s1", {"stdout": 'WORK_bad\nDB_PASSWORD="letmein42"'})
        for number in (1, 2):
            host.paused(number)
            host.use_tool("s1", f"WORK_{number}")
        host.finish()
    assert host.titles() == ["One", "Two"]
    [entry] = host.ledger()
    assert (entry.status, entry.reason) == ("abandoned", reason)
    assert entry.source["output"] == {"stdout": 'WORK_bad\nDB_PASSWORD="[REDACTED]"'}
    deferrals = [event for event in host.events() if event["status"] == "deferred"]
    assert len(deferrals) == 2


@pytest.mark.parametrize("kill", [signal.SIGKILL, signal.SIGTERM])
def test_a_broken_gate_keeps_the_queue(host, observer, kill):
    """With a bad config, or a killed wrapper, nothing is stored until the gate works again."""
    observer.answers |= {str(n): record(f"Shop {n} has {SECRET}") for n in (1, 2, 3)}
    host.attach(POLICY)
    with host.running():
        (host.home / "gate.yaml").write_text("stages: [no_such:Stage]")
        host.begin("s1")
        host.paused(1)
        host.use_tool("s1", "WORK_1")
        host.paused(2)
        assert (host.queue_depth, host.titles()) == (1, [])

        (host.home / "gate.yaml").write_text(POLICY)
        observer.may_answer.clear()
        host.use_tool("s1", "WORK_2")
        eventually(lambda: "1" in observer.asked)
        [launcher] = host.children()
        [wrapper] = host.children(launcher)
        os.kill(wrapper, kill)
        host.paused(3)
        assert (host.queue_depth, host.titles()) == (2, [])

        observer.may_answer.set()
        host.use_tool("s1", "WORK_3")
        host.finish()
    assert host.titles() == [f"Shop {n} has [REDACTED]" for n in (1, 2, 3)]
    errors = [event["error"] for event in host.events("writegate.gate_failed")]
    assert errors == ["ConfigError", "ConfigError", f"exit status {128 + kill}"]


def test_work_outlives_the_worker(host, observer):
    """claude-mem's queue is in memory. What it forgets at a restart is still finished."""
    observer.answers |= {"1": NO_CREDIT, "2": record("Two")}
    host.attach()
    with host.running():
        host.begin("s1")
        host.use_tool("s1", "WORK_1")
        host.paused()
    observer.answers["1"] = record("One")
    with host.running():
        host.use_tool("s1", "WORK_2")
        host.finish()
    assert host.titles() == ["One", "Two"]


def test_awkward_replies(host, observer):
    """What claude-mem would discard, or end the session on, is stored or in the ledger."""
    observer.answers |= {
        "opening": record(f"The opening reply has {SECRET}"),
        "untitled": "<observation><facts><fact>Stock is counted</fact></facts></observation>",
        "fatal": record("The log says Invalid API key at night"),
        "prose": "I looked at the file and have a few thoughts about it.",
        "cut": record("Whole") + "<observation><title>Cut o",
        "twin": record("Stock is counted", "<facts><fact>It takes an hour</fact></facts>"),
    }
    host.attach()
    with host.running():
        host.begin("s1")
        eventually(host.titles)
        observer.answers["opening"] = ""
        for name in ("untitled", "fatal", "prose", "cut", "twin"):
            host.use_tool("s1", f"WORK_{name}")
            host.finish()
    assert host.titles() == [
        "The opening reply has [REDACTED]",
        "Stock is counted",
        "The log says Invalid\xa0API key at night",
        "Whole",
    ]
    assert verdicts(host) == [
        ("unparsed", None, "no_record"),
        ("dropped", None, "truncated_tail"),
        ("rejected", "claude_mem", "duplicate"),
    ]


def test_a_cleaned_database_opens_and_searches(host, observer):
    """clean waits for the worker to stop. Afterwards the worker finds what stayed, and goes on."""
    observer.answers |= {
        "secret": record("Deploys use a token", f"<narrative>It is {SECRET} now.</narrative>"),
        "fact": record("Prices are kept in cents"),
        "new": record("Refunds are paid in cents"),
    }
    with host.running():
        for count, (session, name) in enumerate([("s1", "secret"), ("s2", "fact"), ("s3", "fact")]):
            host.begin(session, prompt=f"Deploy with {SECRET}")
            # With no gate, the reply to the opening prompt would confirm the call.
            eventually(lambda: host.log().count("STORED |") > 2 * count)  # noqa: B023
            host.use_tool(session, {"stdout": f"WORK_{name} {SECRET}"})
            eventually(lambda: len(host.rows()) > count)  # noqa: B023
        assert "running" in host.writegate("clean", host.database, "--apply").stderr
    undo = host.home / "undo"
    done = host.writegate("clean", host.database, "--apply", "--undo-file", undo)
    assert done.returncode == 0, done.stderr
    for path in host.folder.glob("claude-mem.db*"):
        assert SECRET[4:].lower().encode() not in path.read_bytes().lower()

    host.attach()
    with host.running():
        host.use_tool("s1", "WORK_new")
        host.finish()
        assert "Deploys use a token" in json.dumps(host.request("search?query=token"))
        found = json.dumps(host.request("search?query=cents&type=observations"))
        assert (found.count("Prices are kept"), found.count("Refunds are paid")) == (1, 1)
    assert [row["id"] for row in host.rows()] == [1, 2, 4]
    assert host.rows()[0]["narrative"] == "It is [REDACTED] now."

    assert host.writegate("clean", host.database, "--undo", undo).returncode == 0
    with host.running():
        assert json.dumps(host.request("search?query=cents")).count("Prices are kept") == 2
    assert [row["id"] for row in host.rows()] == [1, 2, 3, 4]


def test_shadow_mode_and_detaching(host, observer):
    """In shadow mode all is stored, and after detach the running worker goes on without a gate."""
    observer.answers |= {"1": record(f"It is {SECRET}"), "2": record("Ungated")}
    host.attach(POLICY, "--shadow")
    with host.running():
        host.begin("s1")
        host.use_tool("s1", "WORK_1", **EXPLORER)
        host.finish()
        assert host.writegate("detach", "claude-mem").returncode == 0
        host.begin("s2")
        eventually(lambda: observer.asked.count("opening") == 2)
        host.use_tool("s2", "WORK_2", **EXPLORER)
        eventually(lambda: len(host.rows()) == 2)
    assert host.titles() == [f"It is {SECRET}", "Ungated"]
    assert [(entry.reason, entry.shadow) for entry in host.ledger()] == [("agent_refused", True)]
