"""A host without an event loop."""

from writegate import Context, Pipeline, Scope, open_store
from writegate.integrations.sync import Bridge

reply = "<observation><title>The scheduler runs in UTC</title></observation>"

with Bridge() as bridge:
    store = bridge.enter(open_store("memory.db"))
    pipeline = bridge.enter(Pipeline(store))
    outcome = bridge.call(pipeline.process, reply, Context("shop", "s1", Scope.LEAD))
    print("outcome:", outcome.status)
