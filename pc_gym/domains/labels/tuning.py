"""The label learner's constants, each with what it trades. They were chosen on synthetic pools."""

# The pool's geometry.
DIMENSIONS = 128  # principal components; more suits wide tables and slows every round
OUTLIER_DEVIATIONS = 4.0  # values further out are drawn in; more lets one row squash a column
LANDMARKS = 4096  # rows that form the graph; more is finer, and slower to prepare
NEIGHBOURS = 10  # more is smoother, and bridges more gaps between classes
EDGE_DECAY = 1.5  # of an edge's weight with its length; more cuts weak bridges and isolates rows
EIGENVECTORS = 32  # of the graph; more tells smaller clusters apart, and is slower
EIGENVECTORS_A_CLASS = 3  # at least this many, for pools with many classes
ROUGHNESS = 0.01  # added to the eigenvalues; less ties each cluster together more firmly
ANCHORS = 48  # of the radial kernel; more follows finer boundaries, and is slower
RADIAL_DECAY = 0.7  # of that kernel, where the mean squared distance is 2; more is more local

# The built-in model. A larger prior variance fits the labels more closely.
LINEAR_VARIANCE = 60.0
RADIAL_VARIANCE = 60.0
GRAPH_VARIANCE = 20.0
INTERCEPT = 0.15  # the constant feature, beside others whose length is about 1
FITTING_STEPS = 1, 12  # after each reply, at least and at most; more follows it more exactly
FITTING_WORK = 200_000  # weights × rows × steps, which sets their number between those
SHRINKAGE = 0.08  # of the classes' shared covariance; more is safer on wide tables
GAUSSIAN_RANGE = 10.0  # log odds beyond this are drawn in, since real classes have heavy tails
NEIGHBOUR_RANGE = 6.0  # the log odds of a class that all neighbours have

# The weights of the model's families: linear, radial, graph, Gaussian and neighbours.
FAMILY_WEIGHTS = (0.1, 0.25, 0.25, 0.3, 0.25)
WEIGHT_PRECISION = 4.0  # of the prior around those; more adapts to a pool more slowly
FORECASTS = 512  # the latest ones, on which the weights are fitted; more is steadier and slower
POOLED_RANGE = 12.0  # log odds beyond this are drawn in; more is slower to believe a surprise

# Large pools and long episodes.
FOCUS = 2048  # the least sure rows, which are all that most rounds of a large pool revise
LARGE_POOL = 4 * FOCUS
GROWTH = 0.1  # in the replies, after which everything is revised; less is fresher and slower
REVISITED_ROWS = 1024  # other rounds weigh anew only the latest replies, with this many rows

# Designed queries.
LEAST_SURE = 96  # rows on the shortlist for their doubt alone; more is slower
SAMPLED = 160  # further rows, drawn by their doubt and density
ENOUGH_DOUBT = 0.1  # a row with more is no likelier to be drawn

# Checking a draft.
MISPLACED = 0.05  # the share of a draft's rows that are expected to be wrong
UNLIKE_ITS_CLASS = 0.1  # the share of rows whose features say nothing; less doubts odd rows more
MOST_SHARPNESS = 30.0  # log odds for each unit of cosine; more trusts clean features further
EMPTY_CLASS = 0.01  # the odds of a class that has no rows yet
