"""A fault that kills the operator once a write has landed, before it hears the reply."""

import asyncio

from tests.faults.proxy import HangUp


class Killer:
    """Lets writes through one at a time, and starts a successor as a kubelet would.

    `is_fatal(number, call)` is asked about each write that has landed.
    """

    def __init__(self, operator, is_fatal):
        self.kills = 0
        self.last_writes = []
        self._operator = operator
        self._is_fatal = is_fatal
        self._landed = 0
        self._turn = asyncio.Lock()

    async def __call__(self, call, forward):
        if not call.is_write:
            return await forward()
        life = self.kills
        async with self._turn:
            if life != self.kills:
                raise HangUp
            reply = await forward()
            if call.status < 300:
                self._landed += 1
                if self._is_fatal(self._landed, call):
                    self._operator.kill()
                    self._operator.start(wait=False)
                    self.last_writes.append(call)
                    self.kills += 1
        return reply
