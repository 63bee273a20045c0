"""The one rule by which work is refused. It bounds each queue's tokens, and the bodies' memory.

It is applied twice, since memory is spent before the tokens are known, and a queue may be on
another host.
"""

from collections import Counter
from dataclasses import dataclass

from comity.errors import Overloaded

SMALL_BODY_BYTES = 64 * 1024
"""A body up to this size is not counted."""
BODY_TIMEOUT_S = 30

_MIB = 1024 * 1024
# A body is held in parts, joined, and as strings of up to four bytes a character.
_MEMORY_PER_BODY_BYTE = 4
# A Python dict takes 184 bytes, although `{}` takes two.
_MEMORY_PER_JSON_VALUE = 200
# Past the limit, a caller within its fair share is admitted until the total is this many limits.
_CEILING = 1.5
_CEILING_WITH_PRIORITY = 2
# The part of its fair share that a caller's other work cannot take from its priority work.
_RESERVED = 0.25


class Budget:
    """An amount that callers share. One alone can fill it, yet cannot shut another out.

    Up to `limit`, everything is admitted. Past it, a caller is admitted only within its fair
    share, which is the limit divided among the present callers. So a newcomer gets in at once,
    and the total returns to the limit as the work of those over their share ends.

    However large a claim is, it counts for at most `largest_share` of the limit, so that an idle
    service admits any. Use it from one thread.
    """

    def __init__(self, limit: int, largest_share: float, refusal: str) -> None:
        self.limit = limit
        self.used = 0
        self.largest = int(limit * largest_share) + 1
        self._refusal = refusal
        self._held: Counter[str] = Counter()
        self._held_with_priority: Counter[str] = Counter()

    def change(self, caller: str, amount: int, priority: bool) -> None:
        """Give back a negative amount. Take a positive one, or raise `Overloaded`."""
        if amount > 0 and not self._admits(caller, amount, priority):
            raise Overloaded(self._refusal)
        self.used += amount
        for held in (self._held, self._held_with_priority) if priority else (self._held,):
            held[caller] += amount
            if not held[caller]:
                del held[caller]

    def _admits(self, caller: str, amount: int, priority: bool) -> bool:
        total = self.used + amount
        if total <= self.limit:
            return True
        if total > self.limit * (_CEILING_WITH_PRIORITY if priority else _CEILING):
            return False
        share = self.limit / (len(self._held) + (caller not in self._held))
        if caller not in self._held or self._held[caller] + amount <= share:
            return True
        reserved = self._held_with_priority[caller]
        return priority and (not reserved or reserved + amount <= share * _RESERVED)


@dataclass(slots=True)
class Claim:
    """What one request holds of a budget."""

    budget: Budget
    caller: str
    priority: bool = False
    amount: int = 0

    def resize(self, amount: int) -> None:
        """Hold that much, or raise `Overloaded` and hold as much as before."""
        amount = min(amount, self.budget.largest)
        self.budget.change(self.caller, amount - self.amount, self.priority)
        self.amount = amount

    def release(self) -> None:
        """Hold nothing."""
        self.resize(0)


def body_budget(*, authenticated: bool = True) -> Budget:
    """For `body_memory`. A body that is read before its key or signature gets a small one."""
    refusal = "too many large requests are in progress; try again shortly"
    return Budget((256 if authenticated else 64) * _MIB, 0.6, refusal)


def body_memory(size: int, values: int = 0) -> int:
    """The bytes that a body of that size may come to take, once that many values are parsed."""
    return size * _MEMORY_PER_BODY_BYTE + values * _MEMORY_PER_JSON_VALUE
