"""The table of cases. A tuple in a size holds the small, the usual and the tenfold value.

Targets name these columns: `seconds` and `quality` are ours, `ratio` is the peer's time over ours,
and `lead` is how much better our quality is. Those are means over a case's files or families, over
which there are also `median_lead`, `worst` and `worst_lead`.
"""

import numpy as np
import pyarrow.csv
import scipy

import hardphase as hp
from benchmarks import inputs, ours
from benchmarks.harness import Case, Measure, Side
from benchmarks.inputs import each, family, files, instances, models, networks
from benchmarks.ours import detect, metric, reported, solve, trial
from benchmarks.peers import cliques, graphs, matrices, spins, tables
from benchmarks.peers.spins import DENSE, SPARSE, annealer, dwave, open_jij

# A call of under 10 ms needs no tuning.
FAST = "ratio >= 2 or seconds < 0.01"


def sampler(problem, size, peer, run, quality=ours.ROW_SQUARES, condition=""):
    work, side = f"draw an instance of `{problem}`", Side(peer, run)
    drawn = models(problem)
    return Case(f"sample/{problem}", work, drawn, size, ours.sample, side, quality, FAST, condition)


def default(problem, size, told, peer, quality, condition="", tie=0.02, **options):
    """A problem's default algorithm, or its test if power is the measure. A `tie` is no loss."""
    run = detect(problem) if quality is ours.POWER else solve(problem, *told.split(), **options)
    work = f"the default of `{problem}`" + ", n = {n:,}" * ("n" in size)
    target = f"({FAST}) and lead >= {-tie}"
    drawn = instances(problem)
    return Case(f"default/{problem}", work, drawn, size, run, peer, quality, target, condition)


def families(name, work, kind, draws, run, quality, target, condition=""):
    size = {"draws": (1, draws, 10 * draws), "count": (1, None, None)}
    return Case(name, work, family(*kind.split()), size, run, None, quality, target, condition)


def anneal(problem, reads):
    return solve(problem, algorithm="anneal", replicas=reads, budget=1000)


def seconds_for(model):
    """Five seconds at n = 100,000."""
    return model.n / 20_000


def read_graph(path):
    return hp.as_graph(hp.read_graph(path))


# fmt: off
ALL = {"count": (1, None, None)}
ROWS, TALL = (200, 5000, 15_800), (300, 100_000, 1_000_000)
OVERLAP, ENERGY, SOLVED = metric("overlap"), metric("energy"), metric("solved")
POWER_STEPS = Side("eigsh and truncated power", matrices.truncated_power)
LEIDEN = Side("igraph's Leiden", graphs.leiden, graphs.as_igraph)
HESSIAN = Side("the Bethe Hessian by eigsh", graphs.bethe_hessian, graphs.as_matrix)
MIXTURES = Side("GaussianMixture with BIC", tables.gaussian_mixture)
LABELLED = inputs.tables(
    "thy.csv", "crabs.csv", "glass.csv", "wisc.csv", "tissue.csv.gz", "sc3_log.csv.gz",
    "pbmc_pca.csv")
DIMACS = {"p_hat300-1.clq": 8, "brock200_2.clq": 12, "brock200_4.clq": 17, "keller4.clq": 11,
          "hamming8-4.clq": 16, "p_hat700-1.clq.b": 11, "DSJC500_5.clq.gz": 13}
GSET = {"G11.txt": 564, "G1.txt": 11624, "G14.txt": 3064, "G22.txt": 13359, "G55.txt": 10299}
COLOURS = {"queen6_6.col": 7, "le450_5a.col": 5, "DSJC125.5.col": 17, "le450_15c.col": 15}
SPIKE = {"n": (300, 10_000, 31_600), "snr": 2, "draws": (1, 2, 1)}
MILLION = {"n": (30_000, 10**6, 10**7), "dim": 20, "groups": 30, "separation": 40,
           "draws": (1, 3, 1)}
SAME_SWEEPS = "1000 sweeps a read; the peer is told the temperatures, and its set-up is left out"
LEVEL = "the worst family may exceed the level by three standard errors"
IN_LAW = "our matrix is lazy: exact in law, and never stored"

CASES = [
    # The README's rows.
    Case("headline/clique-sweep", "a clique sweep of two algorithms, n = {n:,}",
         inputs.settings, {"n": (300, 10_000, 31_600), "trials": (1, 100, 100)}, ours.clique_sweep,
         Side("a tuned NumPy script", cliques.sweep, share=cliques.SHARE),
         reported("share recovered"), "ratio >= 40",
         "all cores; the script is timed on 2 of each cell's 100 trials", all_cores=True),
    Case("headline/clique-exact", "the clique number of seven DIMACS graphs",
         files("clique", read_graph, DIMACS), ALL, ours.proved_clique(algorithm="exact"),
         Side("igraph's Cliquer", cliques.cliquer, graphs.as_igraph), ours.of_optimum("size"),
         "ratio >= 2 and worst == 1", "MoMC and CliSAT, which PyPI lacks, are faster peers"),
    Case("headline/amp-lazy", "an AMP trial on a spiked matrix, n = {n:,}",
         models("spiked"), SPIKE, trial("spiked", "overlap", "prior", "snr", lazy=True),
         Side("NumPy in float32", matrices.spiked_trial), reported("overlap"),
         "ratio >= 100 and lead >= -0.04", IN_LAW),
    Case("headline/amp-stored", "the same trial, on a stored matrix",
         models("spiked"), SPIKE, trial("spiked", "overlap", "prior", "snr"),
         Side("NumPy in float32", matrices.spiked_trial), reported("overlap"),
         "ratio >= 2 and lead >= -0.04", "both draw and store the matrix"),
    Case("headline/sbm-bp", "two faint communities by BP, n = {n:,}",
         instances("sbm"), {"n": (1000, 10**5, 10**6), "mean_degree": 3, "snr": 1.3},
         solve("sbm", "groups", "eta", algorithm="bp"), HESSIAN, OVERLAP,
         "ratio >= 5 and lead >= 0", "BP is told the model's parameters"),
    Case("headline/anneal-dense", "64 annealing reads of a dense spin glass, n = {n}",
         instances("sk"), {"n": (50, 1000, 3160), "draws": 1}, anneal("sk", 64),
         annealer(dwave, DENSE, 64, 1000), ENERGY, "ratio >= 20 and lead >= -0.003", SAME_SWEEPS),
    Case("headline/anneal-sparse", "64 annealing reads of a sparse one, n = {n}",
         instances("maxcut"),
         {"n": (200, 2000, 20_000), "mean_degree": 6, "weights": "signs", "draws": 1},
         anneal("maxcut", 64), annealer(open_jij, SPARSE, 64, 1000), ENERGY,
         "ratio >= 10 and lead >= -0.003", SAME_SWEEPS),
    Case("headline/anneal-single", "one read of that sparse glass",
         instances("maxcut"),
         {"n": (200, 2000, 20_000), "mean_degree": 6, "weights": "signs", "draws": (1, 8, 8)},
         anneal("maxcut", 1), annealer(dwave, SPARSE, 1, 1000), ENERGY,
         "ratio >= 4 and lead >= -0.003", SAME_SWEEPS),
    Case("headline/sdp", "the max-cut relaxation to six digits, n = {n}",
         instances("sk"), {"n": (50, 500, 1580), "draws": (1, 5, 3)}, ours.relaxation,
         Side("Burer-Monteiro in NumPy", spins.burer_monteiro, spins.couplings_of),
         reported("value"), "ratio >= 2 and lead >= -1e-5", "only ours also proves its bound"),
    Case("headline/sdp-general", "the same relaxation, against a general solver",
         instances("sk"), {"n": (20, 500, 500), "draws": 1}, ours.relaxation,
         Side("cvxpy with SCS", spins.scs, spins.couplings_of), reported("value"),
         "ratio >= 250 and lead >= -1e-5", "SCS does not exploit the solution's low rank"),

    # Each problem's sampler.
    sampler("clique", {"n": (300, 10_000, 31_600), "kappa": 1}, "NumPy", cliques.sample),
    sampler("hidden-set", {"n": (500, 5000, 50_000), "graph_degree": 50, "kappa": 1},
            "igraph", graphs.regular, condition="igraph draws no signs"),
    sampler("sbm", {"n": (1000, 10**5, 10**6), "mean_degree": 10, "eta": 0.5},
            "igraph", graphs.block_model),
    sampler("counting", {"n": (300, 3000, 9500), "k": (150, 1500, 4750), "q": 0.2, "s": 0.03},
            "NumPy", matrices.communities),
    sampler("spiked", {"n": ROWS, "snr": 2}, "NumPy", matrices.spiked),
    sampler("submatrix", {"n": ROWS, "rho": 0.03, "amplitude": 1}, "NumPy", matrices.submatrix),
    sampler("sparse-pca", {"n": ROWS, "k": 50, "amplitude": 1.2}, "NumPy", matrices.sparse_spike),
    sampler("wishart", {"n": TALL, "dim": 200, "spike": 1.5}, "NumPy", tables.wishart),
    sampler("rectangular", {"n": TALL, "dim": 200, "snr": 2}, "NumPy", tables.rectangle, None),
    sampler("glm", {"n": ROWS, "ratio": 0.5}, "NumPy", tables.sensing, None),
    sampler("tensor", {"n": (20, 200, 430), "snr": 2}, "NumPy", matrices.tensor_entries, None,
            "NumPy draws only the noise"),
    sampler("mixture", {"n": TALL, "dim": 50, "groups": 8, "separation": 12},
            "NumPy", tables.mixture),
    sampler("ngca", {"n": TALL, "dim": 50, "hidden": "pancakes:2"}, "NumPy", tables.pancakes),
    sampler("sk", {"n": ROWS}, "NumPy", matrices.goe),
    sampler("maxcut", {"n": TALL, "mean_degree": 6}, "igraph", graphs.erdos_renyi),
    sampler("pspin", {"n": (30, 150, 320), "order": 3},
            "NumPy", lambda model, _, rng: rng.standard_normal((model.n,) * 3, np.float32)),
    sampler("partition", {"n": TALL, "bits": 48},
            "NumPy", lambda model, _, rng: rng.integers(1, 2**model.bits, model.n), None),
    sampler("crem", {"depth": (16, 1000, 10_000), "beta": 0.8},
            "NumPy", lambda model, _, rng: (rng.integers(2**53), np.ones(model.depth)), None,
            "an instance is a key and its levels' deviations"),
    sampler("sat", {"n": TALL, "ratio": 4.2}, "NumPy", graphs.formula, None),
    sampler("xorsat", {"n": TALL, "ratio": 0.9}, "NumPy", graphs.formula, None),
    sampler("colouring", {"n": TALL, "mean_degree": 4}, "igraph", graphs.erdos_renyi),
    sampler("independent-set", {"n": TALL, "mean_degree": 20}, "igraph", graphs.regular),
    sampler("needle", {"n": (10, 20, 23), "snr": 2}, "NumPy", matrices.needle),
    sampler("coins", {"n": (1000, 10**6, 10**7), "bias": 0.002}, "NumPy", matrices.coins),
    sampler("shift", {"mu": 3}, "NumPy", lambda model, _, rng: rng.normal(model.mu, 1, 1), None),

    # Each problem's default.
    default("clique", {"n": (300, 10_000, 31_600), "kappa": 0.9}, "k p",
            Side("AMP in NumPy", cliques.recover, cliques.as_dense), metric("exact")),
    default("hidden-set", {"n": (500, 5000, 50_000), "graph_degree": 50, "kappa": 1.2}, "k",
            Side("BP in NumPy", graphs.hidden_set_bp, graphs.as_signed_edges), OVERLAP),
    default("sbm", {"n": (1000, 10**5, 10**6), "mean_degree": 3, "snr": 1.3}, "groups",
            HESSIAN, OVERLAP),
    default("counting", {"n": (300, 2000, 6300), "k": (150, 1000, 3150), "q": 0.2, "s": 0.1},
            "k q s", Side("BLAS", matrices.signed_triangles, np.asarray), metric("exact")),
    default("spiked", {"n": ROWS, "snr": 2}, "prior snr",
            Side("eigsh and AMP in NumPy", matrices.spiked_amp), OVERLAP),
    default("submatrix", {"n": ROWS, "rho": (0.106, 0.021, 0.012), "amplitude": 0.87},
            "rho amplitude", POWER_STEPS, OVERLAP),
    default("sparse-pca", {"n": ROWS, "k": (18, 88, 157), "amplitude": 1.2}, "k amplitude",
            POWER_STEPS, OVERLAP),
    default("wishart", {"n": (200, 1200, 3800), "dim": (20, 120, 380), "spike": 1.5}, "",
            Side("parallel analysis in NumPy", tables.parallel_analysis), OVERLAP),
    default("rectangular", {"n": ROWS, "dim": (100, 2500, 7900), "snr": 3}, "prior row_prior snr",
            Side("scikit-learn's PCA", tables.pca), OVERLAP, "PCA does not use the priors"),
    default("glm", {"n": ROWS, "ratio": 0.5}, "prior channel",
            Side("GAMP in NumPy", tables.gamp, tables.as_arrays), OVERLAP),
    default("tensor", {"n": (20, 200, 430), "snr": 3}, "prior channel",
            Side("unfolding in NumPy", matrices.unfolding, tables.single), OVERLAP),
    default("mixture", {"n": (300, 5000, 50_000), "dim": 20, "groups": 8, "separation": 12},
            "groups", Side("KMeans, 10 starts", tables.k_means(10), tables.single),
            metric("accuracy")),
    default("ngca", {"n": (300, 5000, 50_000), "dim": 20, "hidden": "pancakes:2"}, "",
            Side("FastICA", tables.fast_ica, tables.single), OVERLAP),
    default("sk", {"n": (100, 500, 1580)}, "", annealer(dwave, DENSE, 1, 4000),
            ENERGY, "ours has a budget of 2000 sweeps", 0.003, budget=2000, time_limit=None),
    default("maxcut", {"n": (100, 1000, 10_000), "mean_degree": 6}, "",
            annealer(dwave, SPARSE, 1, 10_000), ENERGY, "ours has a budget of 2000 sweeps",
            0.003, budget=2000, time_limit=None),
    default("pspin", {"n": (30, 115, 248), "order": 3}, "",
            Side("L-BFGS, 4 starts", spins.spherical_ascent), metric("energy")),
    default("partition", {"n": (24, 42, 48), "bits": 56}, "",
            Side("Horowitz-Sahni in NumPy", spins.meet_in_the_middle),
            metric("log2_difference", -1), "NumPy beats numberpartitioning and prtpy here", 0),
    default("crem", {"depth": (16, 1000, 10_000), "beta": 0.8}, "beta",
            Side("NumPy", spins.sequential), metric("energy"), "both get nodes from our tree"),
    default("sat", {"n": (50, 300, 400), "ratio": 4, "draws": (1, 5, 5)}, "",
            Side("CaDiCaL", graphs.cadical, graphs.clauses_of), SOLVED,
            "a complete solver is a weak peer on random formulas"),
    default("xorsat", {"n": (300, 10_000, 31_600), "ratio": 0.9}, "",
            Side("CryptoMiniSat", graphs.cryptominisat, graphs.clauses_of), SOLVED,
            "three variables an equation, at ratio 0.9"),
    default("colouring", {"n": (100, 2000, 20_000), "mean_degree": 4.2}, "colours",
            Side("GCol's TabuCol", graphs.tabucol, lambda graph: graph.to_networkx()),
            metric("conflicts", -1), "GCol is plain Python"),
    default("needle", {"n": (10, 20, 23), "snr": 3}, "",
            Side("NumPy", lambda _, values, __: [values.argmax()]), metric("exact")),
    default("coins", {"n": (1000, 10**6, 10**7), "bias": 0.004}, "",
            Side("SciPy's binomtest", matrices.binomial_test), ours.POWER),
    default("shift", {"mu": 3}, "",
            Side("SciPy", lambda _, values, __: scipy.special.ndtr(-values[0])), ours.POWER),
    *(Case(f"default/independent-set-{degree}", f"an independent set at degree {degree}",
           instances("independent-set"), {"n": (1000, 10**5, 10**6), "mean_degree": degree,
                                          "draws": 1},
           solve("independent-set", time_limit=seconds_for),
           Side("KaMIS's OnlineMIS", graphs.online_mis(seconds_for), graphs.as_kamis),
           metric("density"), f"quality >= {density} and lead > 0",
           "both get 5 s for 100,000 vertices")
      for degree, density in ((3, 0.449), (20, 0.1915), (100, 0.0637))),

    # Files.
    Case("files/table", "read a numeric table",
         inputs.table_file, {"rows": (1000, 10**6, 10**7), "columns": 20},
         lambda _, path, __: hp.read_table(path).shape[0],
         Side("PyArrow", lambda _, path, __: pyarrow.csv.read_csv(path).to_pandas().shape[0]),
         reported("rows"), "ratio >= 1 / 1.2 and lead == 0", "both end in a DataFrame"),
    Case("files/edges", "read a named edge list",
         inputs.edge_file, {"lines": (1000, 5 * 10**6, 5 * 10**7)},
         lambda _, path, __: read_graph(path).edge_count,
         Side("PyArrow, pandas and SciPy", graphs.read_edges), reported("edges"),
         "ratio >= 1 and lead == 0"),

    # Communities in networks.
    families("networks/no-groups", "false groups in random networks", "networks WITHOUT_GROUPS",
             20, detect("sbm"), ours.FALSE_ALARMS, "quality <= 0.02 and worst <= 0.15"),
    *(families(f"networks/{name}", f"planted {name}, uncounted", f"networks WITH_GROUPS {only}",
               10, solve("sbm"), ours.RAND, f"worst >= {least}")
      for name, only, least in (
          ("groups", "(?!.*pair)", 0.9), ("sparse-pair", "sparse", 0.7),
          ("faint-pair", "faint", 0.5))),
    Case("networks/labelled", "groups in 15 labelled networks", networks(), ALL, solve("sbm"),
         LEIDEN, ours.RAND, "lead >= 0.1", "neither is told the count; we designed on some"),
    Case("networks/similarities", "two given groups among weighted documents", networks("news2w"),
         {}, solve("sbm", groups=2), None, ours.RAND, "quality >= 0.7"),
    Case("networks/stability", "the count of groups over five seeds", networks(),
         ALL, ours.spread_of_counts("sbm"), None,
         reported("most over fewest", -1), "worst <= 1.5"),
    Case("networks/large", "groups in a real network of 58,000 edges", networks("as_internet"),
         {"draws": (1, 2, 2)}, solve("sbm"), LEIDEN, ours.RAND, "ratio >= 0.1",
         "Leiden makes two iterations, and does not ask if groups exist"),
    Case("networks/many-groups", "{groups} planted groups on {n:,} vertices", instances("sbm"),
         {"n": (1000, 20_000, 200_000), "groups": (25, 500, 1000), "mean_degree": 20, "eta": 0.7,
          "draws": 1},
         solve("sbm"), Side("igraph's Infomap", graphs.infomap, graphs.as_igraph),
         metric("adjusted_rand"), "ratio > 1 and quality >= 0.98", "Infomap makes one trial"),

    # Clusters and components in tables.
    families("tables/no-groups", "false groups in one population", "tables WITHOUT_GROUPS",
             25, detect("mixture", null="unimodal"), ours.FALSE_ALARMS,
             "quality <= 0.05 and worst <= 0.18", LEVEL),
    families("tables/groups", "plain groups of many kinds, uncounted", "tables WITH_GROUPS",
             10, solve("mixture"), ours.RAND, "worst >= 0.85"),
    Case("tables/labelled", "groups in seven labelled tables", LABELLED, ALL, ours.described,
         MIXTURES, ours.RAND, "lead >= 0.05", "neither is told the count; we designed on some"),
    Case("tables/missing", "the same, with 5% of cells missing", LABELLED, ALL | {"missing": 0.05},
         ours.described, MIXTURES, ours.RAND, "lead >= 0", "the peer fills cells with means"),
    Case("tables/counts", "cell lines from raw gene counts", inputs.tables("sc3_counts.csv.gz"), {},
         solve("mixture"), None, ours.RAND, "quality >= 0.95"),
    Case("tables/million", "30 given groups in {n:,} rows", instances("mixture"), MILLION,
         solve("mixture", "groups"), Side("KMeans, one start", tables.k_means(1), tables.single),
         metric("adjusted_rand"), "ratio >= 2 and lead >= -0.002"),
    Case("tables/million-faiss", "the same, against faiss", instances("mixture"), MILLION,
         solve("mixture", "groups"), Side("faiss", tables.faiss_k_means, tables.single),
         metric("adjusted_rand"), "lead >= 0"),
    families("matrices/noise", "false spikes in symmetric noise", "matrices SYMMETRIC_NOISE",
             100, detect("spiked", draws=19), ours.FALSE_ALARMS, "worst <= 0.115", LEVEL),
    families("matrices/series", "false components in time series", "matrices TABLE_NOISE",
             100, detect("wishart", draws=19), ours.FALSE_ALARMS, "worst <= 0.115", LEVEL),
    families("matrices/spikes", "spikes beside loud rows and correlations",
             "matrices SYMMETRIC_SIGNAL", 20, solve("spiked"), ours.COSINE, "worst >= 0.8"),
    families("matrices/components", "components beside wild cells", "matrices TABLE_SIGNAL",
             20, solve("wishart"), ours.COSINE, "worst >= 0.8"),

    # Composed models.
    Case("composed/thresholds", "all thresholds of a new prior and a channel",
         each("glm", "channel", "gaussian:0 sign probit:0.01 logistic:20 abs laplace:0.01"),
         {"n": 9, "ratio": 1, "draws": 1, "prior": ("gaussian", *["gauss-bernoulli:0.15"] * 2)},
         lambda model, *_: model.thresholds(), None, None, "seconds <= 0.1"),
    *(Case(f"composed/theory-{problem}", f"AMP on `{problem}` against its state evolution",
           models(problem), size | {"draws": 1}, ours.gap_to_theory(problem, *told.split()), None,
           reported("gap in overlap", -1), "quality <= 0.01", IN_LAW)
      for problem, told, size in (
          ("spiked", "amp prior snr", {"n": (1000, 200_000, 2 * 10**6), "snr": 2}),
          ("rectangular", "amp prior row_prior snr",
           {"n": (1000, 200_000, 2 * 10**6), "dim": (500, 10**5, 10**6), "snr": 3}),
          ("glm", "gamp prior channel",
           {"n": (1000, 200_000, 2 * 10**6), "ratio": 1, "prior": "rademacher",
            "channel": "sign"}))),
    Case("composed/glm-lazy", "a compressed-sensing trial, n = {n:,}",
         models("glm"), {"n": (500, 10_000, 31_600), "ratio": 0.5, "draws": (1, 2, 1)},
         trial("glm", "mse", "prior", "channel", lazy=True, algorithm="gamp"),
         Side("NumPy in float32", tables.sensing_trial), reported("squared error", -1),
         "ratio >= 100 and lead >= -0.001", IN_LAW),
    Case("composed/glm-memory", "the same trial, n = {n:,}",
         models("glm"), {"n": (500, 10**6, 10**6), "ratio": 0.5, "draws": 1},
         ours.peak_gigabytes(trial("glm", "mse", "prior", "channel", lazy=True, algorithm="gamp")),
         None, reported("GB allocated", -1), "quality <= 2"),
    *(Case(f"composed/regression-{name}", f"sparse regression on {name} columns",
           inputs.regressions, {"rows": (50, 500, 1580), "columns": (100, 1000, 3160),
                                "correlation": correlation, "draws": (1, 2, 1)},
           ours.sparse_regression, Side("LassoCV", tables.lasso), ours.COEFFICIENTS,
           "ratio >= 4 and lead >= 1", "a twentieth of the coefficients are nonzero")
      for name, correlation in (("independent", 0), ("correlated", 0.8))),
    Case("composed/wishart-amp", "a sparse component with scores of +-1", instances("rectangular"),
         {"n": (100, 1000, 3160), "dim": (200, 2000, 6320), "snr": 3,
          "prior": "gauss-bernoulli:0.1", "row_prior": "rademacher"},
         lambda _, table, rng: hp.wishart.amp(table, rng=rng).by_position[:, 0],
         Side("scikit-learn's PCA", tables.pca), OVERLAP, "quality >= 0.86",
         "the target is the overlap of EB-PCA, which PyPI lacks"),
    Case("composed/regression-real", "regression on five real tables",
         inputs.real_regressions, ALL | {"draws": (1, 10, 100)}, ours.sparse_regression,
         Side("LassoCV", tables.scaled_lasso), ours.HELD_OUT,
         "median_lead >= 0 and worst_lead >= -1"),
    *(Case(f"composed/tensor-{order}", f"a trial of tensor PCA at order {order}",
           models("tensor"), {"n": (12, n, n), "order": order, "snr": snr, "draws": (1, 20, 200)},
           trial("tensor", "overlap", "prior", "channel"), Side("NumPy", matrices.tensor_trial),
           Measure("share at squared cosine 0.5", lambda _, overlap: overlap >= 0.5),
           "ratio >= 3 and quality >= 0.5")
      for order, n, snr in ((3, 200, 1.38), (4, 60, 2.16))),

    # Constraints and cuts.
    Case("search/sat-large", "3-SAT at ratio 4.2", instances("sat"),
         {"n": (1000, 10**5, 10**5), "ratio": (3.5, 4.2, 4.2), "draws": (1, 5, 50)},
         solve("sat", time_limit=15), None, SOLVED, "quality >= 0.8", "within 15 s"),
    *(Case(f"search/{name}", f"{name} where RandCSPBench's best solver solves half",
           instances(problem), {"n": (64, 1024, 1024), "draws": (1, 5, 50)} | size,
           solve(problem, *told, time_limit=lambda model: model.n / 1024), None, SOLVED,
           "quality >= 0.5", "within 1 s, far less than that solver had")
      for name, problem, told, size in (
          ("3-sat", "sat", (), {"ratio": 4.25}),
          ("4-sat", "sat", (), {"ratio": 9.85, "width": 4}),
          ("3-colouring", "colouring", ("colours",), {"mean_degree": 4.65}),
          ("5-colouring", "colouring", ("colours",), {"mean_degree": 13.28, "colours": 5}))),
    Case("search/chromatic", "the fewest colours for four DIMACS graphs",
         files("constraint", read_graph, COLOURS), ALL | {"seconds": (0.1, 5, 50)},
         solve("colouring", time_limit=lambda known: known["seconds"]), None,
         ours.of_optimum("colours", -1), "worst <= 1"),
    Case("search/structured-clique", "prove a clique among planted independent sets",
         files("clique", read_graph, {"gen200_p0.9_44.clq": 44, "gen400_p0.9_55.clq.gz": 55}), ALL,
         ours.proved_clique(time_limit=1), None, ours.of_optimum("size"), "worst == 1",
         "within 1 s; an unproved clique scores 0"),
    Case("search/gset", "cuts of five Gset graphs",
         files("maxcut", hp.read_graph, GSET), ALL | {"seconds": (0.1, 1, 10)},
         solve("maxcut", time_limit=lambda known: known["seconds"]), None, ours.of_optimum("cut"),
         "worst >= 0.995"),

    # Studies, and waiting.
    Case("studies/coverage", "the 95% interval of a threshold search",
         models("shift"), {"mu": 1, "draws": (1, 50, 500)}, ours.threshold_search, None,
         ours.COVERAGE, "quality >= 0.9"),
    Case("studies/freeze", "freeze small instances",
         inputs.settings, {"trials": (10, 5000, 50_000)}, ours.freeze,
         Side("only writing as many files", ours.write_files), None, "ratio >= 0.5"),
    Case("studies/program", "100 trials of a trivial outside program",
         inputs.settings, {"trials": (2, 100, 100)}, ours.outside_program, None, None,
         "seconds <= 1", "the program's own time is included"),
    *(Case(f"waiting/analyse-{problem}", f"a report on {data}", instances(problem),
           size | {"groups": 5, "draws": 1}, ours.analyse(problem), None, reported("MB", -1),
           "seconds <= 10 and quality <= 3")
      for problem, data, size in (
          ("sbm", "{n:,} vertices of degree 10",
           {"n": (300, 20_000, 200_000), "mean_degree": 10, "eta": 0.7}),
          ("mixture", "{n:,} rows", {"n": (300, 10**4, 10**5), "dim": 20, "separation": 30}))),
    Case("waiting/first-solve", "a first `solve sbm`, with nothing compiled",
         inputs.settings, {"cold": (False, True, True)}, ours.first_solve, None, None,
         "seconds <= 3.4", "the target is a third of the 10 s of 0.2.0", all_cores=True),
]
# fmt: on
