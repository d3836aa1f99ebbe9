"""How kernels are compiled, and the processor instructions that they share."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from numba import njit, types
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, without the GIL, so that a caller's threads run side by side.

    Floating-point sums may be reordered, which lets them vectorise. Numba's cache does not notice a changed callee
    in another file: keep a kernel and its callees together.
    """
    compiled = njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})(function)
    with suppress(RuntimeError):  # Raised where no cache folder is writable: each process then compiles for itself.
        compiled.enable_caching()
    return compiled


if TYPE_CHECKING:

    def popcount(word: Any) -> int: ...

    def trailing_zeros(word: Any) -> int: ...

else:

    @intrinsic
    def popcount(typing_context, word):
        """Count the ones of a word, as a signed integer. LLVM vectorises loops over this."""
        return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])

    @intrinsic
    def trailing_zeros(typing_context, word):
        """Give the position of a word's lowest one. The word must not be zero."""

        def generate(context, builder, signature, args):
            return builder.cttz(args[0], context.get_constant(types.boolean, True))

        return types.int64(types.uint64), generate
