"""A trace's spans by their parent IDs. Clocks cannot nest them: a child can end after its parent."""

from collections import Counter

from turnscore.core.values.traces import Step, Trace

DEEPEST = 100  # which also ends a cycle of parents


class Tree:
    """Spans go by their IDs."""

    def __init__(self, trace: Trace) -> None:
        self.steps: dict[str, Step] = dict(sorted(trace.steps.items(), key=lambda each: (each[1].start, each[0])))
        self._paths = {span: self._climb(span) for span in self.steps}

    def path(self, span: str) -> list[str]:
        """From the outermost span that has come, down to this one."""
        return self._paths[span]

    def holds(self, outer: str, inner: str) -> bool:
        """Where a span between the two is missing, the outer one may still be around it, and is taken to be."""
        if outer in self.path(inner):
            return True
        missing, outers_missing = (self.steps[self.path(each)[0]].parent for each in (inner, outer))
        if missing is None:  # stored before parents were kept
            around, within = self.steps[outer], self.steps[inner]
            return around.outer and around.start <= within.start and within.end <= around.end
        return missing != "" and outers_missing == "" and self.steps[outer].outer and not self.steps[outer].parent

    def is_aside(self, span: str) -> bool:
        """Inside a tool or a guardrail, whose words go to the bot and not to the user."""
        return any(self.steps[each].guardrail or self.steps[each].evidence.tools for each in self.path(span)[:-1])

    def outline(self) -> list[str]:
        """Each span before its children, and siblings as they began."""
        places = {span: place for place, span in enumerate(self.steps)}
        return sorted(self.steps, key=lambda span: [places[each] for each in self.path(span)])

    def labels(self) -> dict[str, str]:
        """Spans that share a name are numbered, as in "chat #2"."""
        totals, seen, labels = Counter(step.name for step in self.steps.values()), Counter[str](), {}
        for span, step in self.steps.items():
            seen[step.name] += 1
            labels[span] = f"{step.name} #{seen[step.name]}" if totals[step.name] > 1 else step.name
        return labels

    def named(self, name: str) -> str | None:
        """The span with this label, or the last with this name."""
        labels = self.labels()
        return next((span for span in reversed(self.steps) if name in (labels[span], self.steps[span].name)), None)

    def _climb(self, span: str) -> list[str]:
        path = [span]
        while (parent := self.steps[path[-1]].parent) in self.steps and len(path) < DEEPEST:
            path.append(parent)
        return path[::-1]
