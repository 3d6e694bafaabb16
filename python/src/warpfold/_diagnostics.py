"""Cuts a compiler's output down to what names the cause."""

import re
from collections.abc import Sequence

from ._source import OPERATOR_FILE

# g++ writes `file:line:column: error: text`, and nvcc `file(line): error: text`.
_IN_OPERATOR = re.compile(rf"^{OPERATOR_FILE}(\d+)[:(](\d+)(?::\d+|\))?: error[^:]*: (.*)", re.MULTILINE)
_OUR_ASSERTION = re.compile(r'static.assert\w* failed.*?(warpfold: [^"\n]*)')


def explain(output: str, operators: Sequence[str]) -> str:
    """`operators` are the texts of the user's operators."""
    if found := _IN_OPERATOR.search(output):
        lines = operators[int(found[1])].splitlines() or [""]
        number = min(int(found[2]), len(lines))
        return f"in line {number} of the operator: {found[3]}\n    {lines[number - 1].strip()}"
    if any(text.count("{") != text.count("}") for text in operators):
        return "the operator's braces do not match"
    if found := _OUR_ASSERTION.search(output):
        text = found[1].removeprefix("warpfold: ")
        return re.sub(r"(needs? an identity).*", r"\1: make the operator with identity=", text)
    lines = output.strip().splitlines()
    return "\n".join([line[:300] for line in lines if "error" in line][:3] or lines[-10:])
