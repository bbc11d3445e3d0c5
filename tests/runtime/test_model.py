"""Feeds seeded random call sequences to the runtime, and compares its profile with a model's."""
import random
from collections import Counter

import pytest

from support import ANALYZER, BUILDS, Profile

FUNCTIONS, FIBERS, DEEPEST = 6, 4, 40
SEEDS = range(12)


class Unsettled(tuple):
    """A frame in which a jump has left an inlined call. Only a direct call's place shows that."""


class Model:
    """Writes a script for puppet.c, and keeps plain stacks of names as it goes."""

    def __init__(self, seed, steps=3000):
        self.random = random.Random(seed)
        self.script = []
        self.edges = Counter()
        self.places = set()  # (innermost function, all functions on the stack)
        self.doubtful = set()  # names that a folded path may have or lack in error
        self.stacks = [[] for _ in range(FIBERS)]
        self.stack = self.stacks[0]
        self.functions = self.random.sample(range(FUNCTIONS), self.random.randint(1, FUNCTIONS))
        self.enter("f0")
        moves = [self.call, self.leave, self.jump, self.signal, self.switch]
        weights = [10, 7, *(self.random.choice([0, 0.2, 2]) for _ in range(3))]
        for move in self.random.choices(moves, weights, k=steps):
            move()

    def enter(self, *names):
        """Each element of a stack holds the names that end together."""
        open_calls = [name for frame in self.stack for name in frame]
        for name in names:
            self.edges[open_calls[-1] if open_calls else None, name] += 1
            open_calls.append(name)
            self.places.add((name, frozenset(open_calls)))
        self.stack.append(names)

    def call(self):
        if len(self.stack) < DEEPEST:
            how = self.random.choice("ci" if isinstance(self.stack[-1], Unsettled) else "ccbi")
            function = self.random.choice(self.functions)
            self.script.append(f"{how} {function}")
            self.enter(*["inlined"] * (how == "i"), f"f{function}")

    def leave(self):
        if len(self.stack) > 1:
            self.script.append("r 0")
            self.stack.pop()

    def jump(self):
        depth = max(0, len(self.stack) - self.random.choice([1, 2, 2, 3, 5, 20]))
        self.script.append(f"j {depth}")
        left_inlined = any(len(names) > 1 for names in self.stack[depth + 1:depth + 2])
        del self.stack[depth + 1:]
        if left_inlined:
            self.stack[depth] = Unsettled(self.stack[depth])
            self.doubtful = {"inlined"}

    def signal(self):
        if len(self.stack) < DEEPEST and not isinstance(self.stack[-1], Unsettled):
            self.script.append("s 0")
            self.enter("handler")

    def switch(self):
        fiber = self.random.choice([index for index, stack in enumerate(self.stacks)
                                    if stack is not self.stack])
        self.script.append(f"w {fiber}")
        self.stack = self.stacks[fiber]
        if not self.stack:
            self.enter("f0")


@pytest.mark.parametrize("fibers", [[], ["named"]], ids=["ucontext", "named"])
@pytest.mark.parametrize("build", BUILDS)
def test_random_sequences(work, build, fibers):
    work.build("runtime/puppet.c", build=build)
    were_shortened = set()
    for seed in SEEDS:
        model = Model(seed)
        (work.path / "script").write_text("\n".join(model.script))
        for budget in (1000000, [1, 10, 100][seed % 3]):
            assert work.record("./prog", *fibers, CPROF_RECORDS=budget).stderr == ""
            profile = Profile(work.run(ANALYZER, "--format", "json", "trace.bin").stdout)
            profile.check_consistency()
            assert profile.data["complete"]
            extra, missing = profile.edges - model.edges, model.edges - profile.edges
            assert not extra and not missing, f"seed {seed}, budget {budget}: {extra}, {missing}"
            were_shortened.add(bool(profile.data["warnings"]))
            if not profile.data["warnings"]:
                folded = work.run(ANALYZER, "--format", "folded", "trace.bin").stdout
                paths = [line.split()[0].split(";") for line in folded.splitlines()]
                real = {(name, names - model.doubtful) for name, names in model.places}
                seen = {(path[-1], frozenset(path) - model.doubtful) for path in paths}
                assert seen and not seen - real, f"seed {seed}: stacks that never were"
    assert were_shortened == {False, True}
