"""A tour, and the moves that change it. All are made of 2-opt exchanges."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np


class Ring:
    """Cities in a cycle.

    `distance[a][b]` is a distance, and `near[a]` lists (neighbour, distance), nearest first.
    """

    def __init__(self, order: Sequence[int], distance: Any, near: Any) -> None:
        self.n, self.distance, self.near = len(order), distance, near
        self.state = np.array([order, np.argsort(order)])
        self.order, self.position = self.state
        self.counting = np.arange(self.n)
        # NumPy moves whole stretches quickly, and a memoryview reads single items quickly.
        self.city_at, self.place_of = self.order.data, self.position.data
        self.ledger: list[float] = []  # the edges added and, negated, those removed

    def change(self) -> float:
        """The change in length since this was last called."""
        ledger, self.ledger = self.ledger, []
        return math.fsum(ledger)

    def exchange(self, a: int, b: int, c: int, d: int) -> None:
        """The 2-opt move: a b..c d becomes a c..b d, in whichever direction the ring runs."""
        D, place = self.distance, self.place_of
        self.ledger += D[a][c], D[b][d], -D[a][b], -D[c][d]
        if self.city_at[place[b] - 1] != a:
            b, c = c, b
        i, j = place[b], place[c] + 1
        if i >= j:  # the stretch wraps round the array's end; reversing the rest is the same tour
            i, j = j, i
        if j - i > 1:
            stretch = self.order[i:j][::-1].copy()
            self.order[i:j] = stretch
            self.position[stretch] = self.counting[i:j]

    def swap(self, a: int, b: int, c: int, d: int, e: int, f: int) -> None:
        """Segment insertion: a b..c d..e f becomes a d..e b..c f."""
        self.exchange(a, b, e, f)  # a e..d c..b f
        self.exchange(a, e, d, c)  # a d..e c..b f
        self.exchange(e, c, b, f)  # a d..e b..c f

    def kick(self, first: int, second: int, *places: int) -> list[int]:
        """Swap two stretches, of these lengths. Returns their ends.

        They follow whichever of the places has the longest edge, as that is likeliest to be wrong.
        """
        i = max(places, key=lambda i: self.distance[self.city_at[i]][self.city_at[i + 1 - self.n]])
        steps = 0, 1, first, first + 1, first + second, first + second + 1
        cities = [self.city_at[(i + step) % self.n] for step in steps]
        self.swap(*cities)
        return cities

    def repair(self, cities: list[int]) -> None:
        """Shorten the tour at these cities, and then at any others that this disturbs."""
        queue, waiting = deque(dict.fromkeys(cities)), set(cities)
        kicked = bool(self.ledger)
        while queue:
            waiting.remove(city := queue.popleft())
            mark, disturbed = len(self.ledger), self.improve(city)
            if disturbed and math.fsum(self.ledger[mark:]) < 0:  # exactly, so that this must end
                if kicked and math.fsum(self.ledger) == 0:  # the kick is undone, as most are
                    return
                for other in disturbed:
                    if other not in waiting:
                        waiting.add(other)
                        queue.append(other)

    def improve(self, b: int) -> tuple[int, ...]:
        """Make a 2-opt or 3-opt move that shortens the tour at b, if any. Returns its cities.

        Cut a-b, join b-c and cut c-d. Then either close the ring with d-a, or join d-e, cut e-f
        and close it with f-a. Each join has to leave some gain, which rules out most neighbours.
        """
        n, at, place, D, near = self.n, self.city_at, self.place_of, self.distance, self.near
        here = place[b]
        # Try both directions. The offsets are negative so that an index wraps round by itself.
        for way, ahead, back in (1, 1 - n, -1), (-1, -1, 1 - n):
            a = at[here + back]
            from_a = D[a]
            ab = from_a[b]
            for c, bc in near[b]:
                if bc >= ab:
                    break
                steps_to_c = (place[c] - here) * way % n
                if steps_to_c == 1:
                    continue

                d = at[place[c] + back]  # a b..d c
                gain = ab - bc + D[c][d]
                if gain > from_a[d]:
                    self.exchange(a, b, d, c)
                    return a, b, c, d
                for e, de in near[d]:
                    if de >= gain:
                        break
                    before_c = (place[e] - here) * way % n < steps_to_c
                    f = at[place[e] + (ahead if before_c else back)]
                    if e != c and e != a and f != d and gain - de + D[e][f] > from_a[f]:
                        self.exchange(a, b, d, c)
                        self.exchange(a, d, f, e)
                        return a, b, c, d, e, f

                d = at[place[c] + ahead]  # a b..c d: joining b-c makes a loop, for e-f to open
                gain = ab - bc + D[c][d]
                for e, de in near[d]:
                    if de >= gain:
                        break
                    if (place[e] - here) * way % n >= steps_to_c:
                        continue
                    f = at[place[e] + ahead]
                    if gain - de + D[e][f] > from_a[f]:
                        self.swap(a, b, e, f, c, d)  # a f..c b..e d
                        return a, b, c, d, e, f
                    f = at[place[e] + back]
                    if e != b and gain - de + D[e][f] > from_a[f]:
                        self.exchange(a, b, f, e)
                        self.exchange(b, e, c, d)  # a f..b c..e d
                        return a, b, c, d, e, f
        return ()
