"""From a compiler's trace to a result: a verdict for each pass, and the blame."""

from fuzzer.judge.result import Blame, Result, Settings, Step
from fuzzer.judge.trace import judge, judge_pair

__all__ = ["Blame", "Result", "Settings", "Step", "judge", "judge_pair"]
