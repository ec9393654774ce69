"""Virtual time, and coroutines that run on it."""

import heapq
import itertools
import types


@types.coroutine
def suspend(arrange):
    """Hands `arrange` a function that resumes the caller, and returns what that function is given."""
    return (yield arrange)


class Clock:
    def __init__(self):
        self.now = 1_000_000.0
        self._events, self._order = [], itertools.count()

    def after(self, seconds, action, *args):
        heapq.heappush(self._events, (self.now + seconds, next(self._order), action, args))

    def sleep(self, seconds):
        return suspend(lambda resume: self.after(seconds, resume))

    def spawn(self, coroutine, done=lambda result: None, alive=lambda: True):
        """Runs a coroutine. It is dropped where it stands once `alive()` is false."""

        def resume(value=None):
            if not alive():
                return coroutine.close()
            try:
                arrange = coroutine.send(value)
            except StopIteration as end:
                return done(end.value)
            return arrange(resume)

        resume()

    def run(self, until, limit):
        while self._events and self.now < limit and not until():
            self.now, _, action, args = heapq.heappop(self._events)
            action(*args)


def once(action):
    calls = [action]
    return lambda *args: calls and calls.pop()(*args)
