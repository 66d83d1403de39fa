"""How many tasks to claim ahead of the free slots."""

import math

_MOST_AHEAD = 1500
# Beyond this, a slow answer is more likely an outage than a distance.
_LONGEST_ROUND_TRIP = 0.15


class Prefetch:
    """Follows the rate at which short tasks have been ending. Long ones and idleness give zero.

    Its times are those for a store that is near, and stretch with the round trip to a distant one.
    """

    def __init__(self) -> None:
        self._rate = 0.0
        self._at = 0.0
        self._round_trip = math.inf
        self._last_exchange = 0.0
        # Enough work to cover a round trip, and little enough that urgent work is not kept waiting.
        self._in_hand_seconds = 0.03

    def note_exchange(self, seconds: float, slots_ran_dry: bool) -> None:
        """The quickest of late is the one with the least in it besides the network.

        A slower one is soon believed if it outlasted the work in hand, since then it is the store
        that is slow, and not the pool.
        """
        self._last_exchange = seconds
        growth = 1.2 if slots_ran_dry else 1.01
        self._round_trip = min(seconds, self._round_trip * growth, _LONGEST_ROUND_TRIP)
        self._in_hand_seconds = max(0.03, 5 * self._round_trip)

    def observe(self, durations: list[float], now: float) -> None:
        longest, memory = self._in_hand_seconds * 2, self._in_hand_seconds * 3
        short = sum(seconds < longest for seconds in durations)
        self._rate = self._rate * math.exp((self._at - now) / memory) + short / memory
        self._at = now

    def forget(self) -> None:
        self._rate = 0

    @property
    def ahead(self) -> int:
        return min(_MOST_AHEAD, int(self._rate * self._in_hand_seconds))

    @property
    def low_water(self) -> int:
        """With so many left in hand, ask for more: late, for few exchanges, yet in good time."""
        used_meanwhile = int(self._rate * 3 * self._last_exchange)
        return min(self.ahead // 2, max(self.ahead // 4, used_meanwhile, 1))

    @property
    def patience(self) -> float:
        """For how many seconds a task may be in hand before it goes back for others to take."""
        return self._in_hand_seconds * 2.5
