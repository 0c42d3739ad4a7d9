import numpy as np
import pytest

import hardphase as hp
from hardphase.core.channels import as_channel

SMOOTH = ["gaussian:0.3", "probit:0.5", "logistic:2", "laplace:0.4", "student:3:0.5", "missing:0.3"]
OWN = """
import numpy as np, hardphase as hp
CHANNEL = hp.Channel(lambda y, z: -abs(y - z) / {0}, lambda z, rng: rng.laplace(z, {0}))
"""


@pytest.mark.parametrize("name", [*SMOOTH, "sign", "door:0.8", "abs", "gaussian:0"])
def test_the_evidence_has_its_derivatives_and_the_draws_law(name, rng):
    channel, omega, v = as_channel(name), rng.standard_normal(20_000), 0.4
    assert as_channel(str(channel)) == channel
    y = channel.draw(omega + v**0.5 * rng.standard_normal(len(omega)), rng)
    below, at, above = (channel.evidence(y, omega + step, v) for step in (-1e-3, 0, 1e-3))
    assert (above.log_z - below.log_z) / 2e-3 == pytest.approx(at.score, abs=5e-3)
    assert (below.score - above.score) / 2e-3 == pytest.approx(at.curvature, abs=2e-2)
    # Both of Bartlett's identities hold only if the draws follow the density.
    for terms in (at.score * np.sign(omega), at.score**2 - at.curvature):
        assert abs(terms.mean()) < 4 * terms.std() / len(y) ** 0.5


@pytest.mark.parametrize("name", ["sign", "door:0.8", "laplace:0.05", "gaussian:1e-5"])
def test_quadrature_resolves_jumps_cusps_and_narrow_peaks(name, rng):
    known, omega = as_channel(name), rng.standard_normal(300)
    y = known.draw(omega + rng.standard_normal(300), rng)
    own = hp.Channel(known.log_density, known.draw, known.values)
    np.testing.assert_allclose(
        own.evidence(y, omega, 1.0), known.evidence(y, omega, 1.0), atol=3e-3
    )


def test_quadrature_finds_both_of_two_narrow_peaks(rng):
    own = hp.Channel(lambda y, z: -((y - abs(z)) ** 2) / 2e-6, lambda z, rng: abs(z))
    y, omega = rng.uniform(0.1, 2, 200), rng.standard_normal(200)
    expected = hp.channels.Abs().evidence(y, omega, 0.8).score
    assert own.evidence(y, omega, 0.8).score == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", [*SMOOTH, "poisson:0.4", "bernoulli:0.2"])
def test_the_fisher_information_is_the_scores_response_to_a_small_signal(name, rng):
    channel = as_channel(name)
    scores = channel.score(channel.draw(np.full(200_000, 0.05), rng))
    error = 4 * scores.std() / len(scores) ** 0.5 / 0.05
    assert scores.mean() / 0.05 == pytest.approx(channel.fisher_information, rel=0.03, abs=error)


UNIFORM = hp.Channel(lambda y, z: np.log(abs(y - z) < 1), lambda z, rng: rng.uniform(z - 1, z + 1))
ONE_SIDED = hp.Channel(
    lambda y, z: np.where(y > z, z - y, -np.inf), lambda z, rng: z + rng.exponential(size=z.shape)
)


@pytest.mark.parametrize("channel", ["abs", "sign", "door", "gaussian:0", UNIFORM, ONE_SIDED])
def test_a_spike_refuses_a_channel_that_is_even_or_jumps(channel):
    with pytest.raises(hp.InputError, match="Fisher information"):
        hp.SpikedTensor(n=10, snr=1, channel=channel)


@pytest.mark.parametrize(
    ("channel", "words"),
    [
        ("poisson:3", "takes signal entries"),
        ("probit:-1", "at least 0"),
        ("student", "needs dof"),
        ("abs:2", "no parameter"),
        ("probbit", "probit"),
        (
            hp.Channel(lambda y, z: -((y - z) ** 2), lambda z, rng: rng.normal(z, 2)),
            "do not follow",
        ),
        (hp.Channel(lambda y, z: -abs(y - z), lambda z, rng: np.sign(z)), "as `values`"),
    ],
)
def test_a_bad_channel_is_refused_with_its_cause(channel, words):
    with pytest.raises(hp.InputError, match=words):
        hp.GeneralizedLinear(n=10, ratio=1, channel=channel).thresholds()


def test_a_channel_in_a_file_is_stored_with_what_it_does(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(OWN.format(0.5))
    model = hp.GeneralizedLinear(n=10, ratio=1, channel=f"{file}:CHANNEL")
    stored = model.canonical()
    assert hp.GeneralizedLinear.build(stored) == model
    file.write_text(OWN.format(0.6))
    assert model.replace(channel=f"{file}:CHANNEL").canonical() != stored
    with pytest.raises(hp.InputError, match="has changed"):
        hp.GeneralizedLinear.build(stored)


def test_a_channels_setting_can_be_swept():
    model = hp.GeneralizedLinear.build(
        {"n": 9, "ratio": 1, "channel": "probit", "channel.variance": 3}
    )
    assert model.channel == hp.channels.Probit(3)


FAMILIES = """
import hardphase as hp

def noisy(scale):
    return hp.Channel(lambda y, z: -abs(y - z) / scale, lambda z, rng: rng.laplace(z, scale))

def sparse(share):
    return hp.priors.Discrete([-1, 0, 1], [share / 2, 1 - share, share / 2])

FIXED = noisy(1)
"""


@pytest.fixture
def families(tmp_path):
    (tmp_path / "families.py").write_text(FAMILIES)
    return tmp_path / "families.py"


@pytest.mark.filterwarnings("error")
def test_the_settings_of_an_own_prior_and_channel_are_axes_like_ours(families):
    common = {"n": 1000, "ratio": 0.3, "channel.scale": [0.2, 0.5]}
    own = {"prior": f"{families}:sparse", "prior.share": [0.1, 0.3], "channel": f"{families}:noisy"}
    ours = {"prior": "sparse-rademacher", "prior.rho": [0.1, 0.3], "channel": "laplace"}
    found, expected = (hp.theory_grid("glm", **common, **one).table().mmse for one in (own, ours))
    assert expected.nunique() == 4
    assert list(found) == pytest.approx(list(expected), abs=2e-3)


def test_an_own_channel_is_rebuilt_with_its_settings_from_its_name(families):
    channel = as_channel(f"{families}:noisy", scale="0.5")
    assert str(as_channel(str(channel))) == str(channel)
    assert as_channel(str(channel)).fisher_information == pytest.approx(4, rel=1e-3)
    assert as_channel(str(channel), scale=2).fisher_information == pytest.approx(0.25, rel=1e-3)


def test_a_setting_that_an_own_channel_lacks_is_refused(families):
    with pytest.raises(hp.InputError, match="no setting scale"):
        as_channel(f"{families}:FIXED", scale=1)
    with pytest.raises(hp.InputError, match="width"):
        as_channel(f"{families}:noisy", width=1)
    with pytest.raises(hp.InputError, match="NAME is a function"):
        as_channel(as_channel(f"{families}:FIXED"), scale=1)
