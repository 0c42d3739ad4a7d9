"""All the constants of the default algorithm and test, each with its reason."""

import math

# The model.

#: The nats that count as evidence: p = 0.05 by Markov's inequality, so `solve` and `detect` agree.
EVIDENCE = math.log(20)
#: One group is allowed this many times the closure that is left with the groups. Without a limit,
#: closure would explain a ring of cliques; at 1, random teams would pass for groups.
CLOSURE_ALLOWANCE = 2
#: Closure is modelled roughly, and groups can imitate what is missed. So each doubling of the
#: groups, up to `MANY_GROUPS`, must save this share of what closure saves.
MISFIT = 0.005
#: The nats that closure must save on each name that it takes from the groups. Inside a clique it
#: saves up to 0.044, only because the names are listed in order.
TOLL = 0.05
#: Weights fall into the lower half, the next quarter, and so on, up to this many classes.
WEIGHT_CLASSES = 4
#: Where each vertex has dozens of weighted ties, the weak ones mostly show where the data was cut
#: off. Half or three quarters of them are left out, as long as this mean degree remains.
BACKBONE_DEGREE = 24
#: Strata of degree seem to be groups where edges saturate. A score must be this many times what
#: the degrees alone would give it; random graphs with a dense core have reached 2.
STRATA = 3
#: Where weights are mostly noise, a vertex's activity is shrunk as by this many average edges.
RIDGE = 4

# Where belief propagation applies.

#: The share of closure up to which BP's likelihood holds. Block models show under 0.03.
LITTLE_CLOSURE = 0.05
#: Past sqrt(2 m) ties, BP's model would give a vertex several edges to others like it. From this
#: multiple on it is a hub, and the evidence must stand without it.
HUB = 2
#: With under this share of its edges in triangles, a graph needs no fit of closure to tell that.
TREE_LIKE = 0.01
#: k groups whose snr is within this many times (k / n)^(1/3) of 1, the width of the transition, may
#: have eigenvalues inside the bulk. Some were seen there up to 4.6.
CRITICAL_WINDOW = 5
#: Degrees whose variance is over this many times their mean are not Poisson, and are corrected for.
OVERDISPERSION = 1.25

# How hard to search. These trade time against the chance of missing the best score.

#: Up to so many groups, every group is tried for every vertex, and every count by eigenvectors.
FEW_GROUPS = 8
#: From so many groups on, eigenvectors cost more than local moves and add little.
MANY_GROUPS = 32
#: A network gets one more run for each halving of its edges below this number.
LARGE = 50_000
#: The edges in all orders of arrival, and the most orders. One order is noisy on a small network.
ORDERED_EDGES, MOST_ORDERS = 4000, 16
#: For each run: the candidates that are polished further, and the Gibbs samples that vote.
POLISHED, SAMPLES = 3, 8
#: The Gibbs sweeps of one polishing, which is repeated while it gains this share of the score.
SWEEPS, GAIN = 4, 0.01
#: Candidates within this share of the best score are its rivals, and vote on the confidence.
RIVALRY = 0.1
#: The steps that fit the preferences; the activities take twice as many.
STEPS = 6
#: Only a vertex's first names can close triads, which bounds the cost on dense networks.
CLOSURE_REACH = 128
