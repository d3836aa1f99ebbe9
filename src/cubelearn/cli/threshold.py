"""`cubelearn threshold`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubelearn.atomic import replacing
from cubelearn.cli import options
from cubelearn.cli.terminal import note, say, say_json, working
from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.onebit.curves import Point, Rate

_HEADER = ("m", "harmonic, exact", "simulated", "paper's limit", "majority rule", "solver")


def threshold(
    n: Annotated[int, typer.Argument(metavar="N", help="The number of ±1 weights.", show_default=False)],
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the plot as .png, .svg or .pdf.")] = None,
    trials: Annotated[int, typer.Option(min=1, max=10**6, metavar="N", help="Simulations for each m.")] = 2000,
    tries: Annotated[int, typer.Option(min=0, metavar="N", help="The solver's systems for each m; 0 for none.")] = 10,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="The solver's time for each system.")] = 0.3,
    json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Show how many random examples N one-bit weights can satisfy, by each rule."""
    if plot is not None and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot write {plot}: give a name that ends in .png, .svg or .pdf.")
    options.check_outputs([plot], [])
    with working("Simulating"):
        from cubelearn import onebit

        points = onebit.success_curves(
            n, trials=trials, tries=tries, time_limit=time_limit, random_state=seed, n_jobs=jobs
        )
        if plot is not None:
            from matplotlib.figure import Figure

            from cubelearn.report.capacity import plot_capacity

            plot_capacity(n, points, figure := Figure())
            with replacing(plot) as draft:
                figure.savefig(draft, dpi=120)
    largest = onebit.threshold(n)
    if json:
        say_json({"n": n, "threshold": largest, "points": [_record(point) for point in points]})
        return
    say(f"Harmonic update with {n:,} weights satisfies up to {largest:,} random examples at least half the time.")
    if n > 2:
        limits = onebit.critical_examples(n), onebit.threshold_function(n)
        say("The paper's m_n is {:,.1f}, and its threshold function sqrt(n / log n) is {:,.1f}.".format(*limits))
    rows = [_HEADER, *map(_cells, points)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say("\nThe chance of satisfying all of m examples:\n")
    say("\n".join("   ".join(map(str.rjust, row, widths)) for row in rows))
    say(
        f"\nBrackets hold 95% intervals; ~ is a Poisson estimate; - was not run. The solver had {time_limit:g} s a try."
    )
    note("Add --plot FILE.png to draw these curves." if plot is None else f"Wrote the plot to {plot}.")


def _cells(point: "Point") -> tuple[str, ...]:
    return (
        f"{point.m:,}",
        f"{point.exact:.6f}",
        _with_interval(point.simulated) or "-",
        f"{point.asymptotic:.4f}",
        _with_interval(point.majority) or f"~{point.majority_estimate:.3f}",
        "-" if point.solver is None else f"{point.solver.successes} of {point.solver.trials}",
    )


def _with_interval(rate: "Rate | None") -> str:
    return "" if rate is None else "{:.3f} ({:.3f} to {:.3f})".format(rate.share, *rate.interval)


def _record(point: "Point") -> dict[str, Any]:
    return {
        name: vars(value) | {"interval": value.interval} if hasattr(value, "interval") else value
        for name, value in vars(point).items()
    }
