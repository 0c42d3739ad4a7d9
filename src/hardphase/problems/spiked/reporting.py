"""A spike in a report: its words, the rows that carry it, and its pictures."""

import numpy as np

from hardphase.core.channels import ChannelLike
from hardphase.core.charts import Chart
from hardphase.core.reporting import Description, Listing, Reporter, Summary
from hardphase.core.results import Result
from hardphase.data.notes import counted
from hardphase.methods.describing import directions
from hardphase.methods.describing.matrices import SPARE_EIGENVALUES, sorted_matrix, spectrum_chart
from hardphase.methods.describing.words import Names, named, number, percent
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.problems.spiked.preparation import fit_spectrum
from hardphase.problems.spiked.scores import scored
from hardphase.problems.spiked.spectrum import Eigensolver, Matrix

TOLERANCE, ROWS_LISTED = 3e-3, 10


def _spikes(result: Result) -> np.ndarray:
    """One to a row."""
    return np.reshape(result.by_position, (len(result.by_position), -1)).T


def summarise(result: Result) -> Summary:
    """The spike's strength, and how well it is known."""
    rank, snr = len(_spikes(result)), result.metrics.get("snr")
    sentence = "One pattern" if rank == 1 else f"{rank} patterns"
    sentence += f" over the {counted(len(result.by_position), 'row')}"
    if snr is not None:
        sentence += (
            f", with a signal-to-noise ratio of {number(snr)} (a spectrum shows none below 1)"
        )
    return Summary(sentence + ".", facts={"components": rank})


def describe(matrix: Matrix, result: Result, names: Names = None) -> Description:
    """The rows with the largest entries in each spike, and how widely it is spread."""
    titles, spikes, rows = named(names, range(matrix.shape[0])), _spikes(result), []
    for place, spike in enumerate(spikes, 1):
        spread = np.sum(spike**2) ** 2 / (np.sum(spike**4) or 1)
        rows.append([place, number(spread), directions.leading(spike, titles, ROWS_LISTED)])
    text = (
        "A pattern gives each row a number, and adds the product of two rows' numbers to their "
        "entry. Its overall sign means nothing."
    )
    if (overlap := result.metrics.get("expected_overlap")) is not None:
        text += f" The squared cosine expected with the true pattern is {percent(overlap)}."
    if (outliers := result.metrics.get("outliers", 0)) == len(spikes):
        text += f" There may be more than {outliers}: see the spectrum, and the option rank."
    header = ["pattern", "spread over about (rows)", "largest entries"]
    scores = {f"pattern {place}": spike for place, spike in enumerate(spikes, 1)}
    return Description([Listing("The patterns", text, header, rows)], scores=scores)


def picture(
    matrix: Matrix,
    result: Result,
    channel: ChannelLike | None = None,
    noise_level: float | None = None,
    samples: int | None = None,
    gram: bool | None = None,
    rng: np.random.Generator | None = None,
) -> list[Chart]:
    """The spectrum against the noise's edge, and the matrix sorted by the first spike."""
    spikes, generator = _spikes(result), np.random.default_rng(rng)
    solver = Eigensolver(generator, TOLERANCE, 0)
    scores, level = scored(matrix, channel, noise_level)
    fit = fit_spectrum(scores, len(spikes), solver, noise_level=level, samples=samples, gram=gram)
    count = min(len(spikes) + SPARE_EIGENVALUES, fit.operator.shape[0])
    raw = lanczos(fit.operator, count, rng=generator, tolerance=TOLERANCE).values
    values = fit.values[0] + (raw - raw[0]) / (fit.noise_level or 1)
    caption = (
        "Noise alone leaves the eigenvalues below about the dotted line. "
        "Those in colour belong to the patterns above."
    )
    charts = [spectrum_chart(values, np.arange(count) < len(spikes), [2.0], caption)]
    if isinstance(matrix, np.ndarray):
        caption = "The order was chosen to show the pattern, so even noise shows a faint one."
        order, axis = np.argsort(-spikes[0]), "rows, by their entry in pattern 1"
        charts.append(sorted_matrix(matrix, order, "The matrix, sorted", axis, caption))
    return charts


REPORTER = Reporter(
    question="Does this matrix hide a low-rank pattern?",
    found="This matrix has a low-rank pattern that noise does not explain.",
    absent="There is no evidence of a low-rank pattern in this matrix.",
    summarise=summarise,
    describe=describe,
    agreement=directions.agreement,
    measure=directions.MEASURE,
    planted="a pattern with a signal-to-noise ratio of {}",
)
