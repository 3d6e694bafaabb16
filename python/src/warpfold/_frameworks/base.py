"""What the calls need of a framework."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._requests import Request

if TYPE_CHECKING:
    from .._jobs import Job
    from .._reducers import Reducer

# A quicker way for `reduce`. It takes the same arguments, and returns None where it does not apply.
ShortCut = Callable[[Any, "Reducer", Any, bool, Any, bool], Any]


class Framework:
    def borrow(self, array: Any) -> Any:
        """An array that we know only by its `__dlpack__` as one of this framework's own, in the same memory."""
        raise NotImplementedError

    def job_for(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], target: str | None) -> "Job":
        """What `run` would do, on the arrays' own device unless there is a `target`."""
        raise NotImplementedError

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        """An array for each of the job's outputs. `out` has them, or is empty."""
        raise NotImplementedError

    def short_cut_for(self, kind: type) -> ShortCut | None:
        return None

    def is_being_compiled(self) -> bool:
        """Whether the package's own Python is being traced."""
        return False
