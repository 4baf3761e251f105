"""The taxonomy learner's tuned constants, each with what it trades."""

LARGE_TREE = 100  # items, beyond which members no longer undo a rough repair or a scattered query

# The committee. A member is a tree, and a move regrafts one of its subtrees.
QUICK_COMMITTEE = 32  # up to this size, members make few moves: fast steps and rougher scores
QUICK_MOVES = 14  # for each member and reply in such a committee; more saves rounds and costs time
CAREFUL_COMMITTEE = 96  # the default under a wide search for queries, which is slow anyway
CAREFUL_COMMITTEE_ITEMS = 64  # beyond this many items it shrinks, to keep a round under a second
LARGE_TREE_COMMITTEE = 64  # to this
MOVES_A_MEMBER = 2 / 3  # a larger committee makes this many moves times its size: it mixes better
MOST_MOVES = 128  # up to this many, beyond which time grows and rounds do not fall
MOST_REPLIES_A_SWEEP = 4  # after several unseen replies, make up the moves of at most this many
FOCUS_SHARE = 0.65  # of moves near the latest query; more settles it sooner and neglects the rest
CLIMBING_SHARE = 0.7  # of the others that climb from an item; more moves the top of the tree more
STEPS_A_DOUBLING = 2.0  # a climb's mean may be this many steps for each doubling of the items
SHALLOW_ITEMS = 22  # beyond this many; more steps settle the top sooner, and the leaves later
WORK_A_MOVE = 1000  # nodes visited; more lets a large tree with little feedback wait longer
MOST_CORRECTIONS = 32  # that one move is weighed against; more is slower and more exact
EDGE_SHARE = 0.5  # tries to collapse or split, for each move; more suits flat trees, and is slower
TIED_LEAVES = 30  # such a try is rarer beyond this many leaves; more is slower on large trees
JUDGES = 12  # members that judge the expert's habit; more is steadier and slower
CORRECTIONS_JUDGED = 48  # the latest; fewer follows a changing expert sooner, and wavers more
JUDGING_STRAY = 0.1  # the share of them allowed to ignore a habit; more is slower to decide
JUDGING_INTERVAL = 3  # rounds; fewer knows the habit sooner, and is slower
QUICK_JUDGING_INTERVAL = 8  # the same in a quick committee
LEVELS_TRIED = 24  # above an item, each of which a repair tries to regraft; beyond those it tries
GROWTH_BETWEEN_TRIES = 1.25  # only subtrees this many times larger; less is slower on deep trees
BURN_IN_MOVES = 8  # for each item, when members start as copies; fewer leaves them overconfident

# The prior's weights, which prior.py explains. Each has a start, a spread, and the least and most
# that it may be. More spread adapts sooner and wavers. More trust suits only good features.
WEIGHTS = {
    "balance": (0.8, 0.3, 0.0, 3.0),
    "width": (4.0, 3.0, -12.0, 7.0),
    "crowding": (-1.0, 1.0, -2.0, 4.0),
    "binary": (0.0, 1.0, -4.0, 6.0),
    "size": (0.0, 0.5, -2.0, 6.0),
    "depth": (0.0, 0.1, 0.0, 2.0),
    "trust in the clock": (0.7, 1.5, 0.0, 20.0),
    "trust in branches": (3.5, 2.0, 0.0, 20.0),
    "trust in neighbourhoods": (0.7, 1.5, 0.0, 20.0),
}
START_WEIGHTS = tuple(row[0] for row in WEIGHTS.values())
WEIGHT_RANGES = tuple(row[1:] for row in WEIGHTS.values())
LEARNING_GAIN = 2.0  # times Newton's step, which is short because a reply tells little
CURVATURE_MEMORY = 0.98  # the share that is kept each round; less keeps adapting, and wavers
TRIALS_A_MEMBER = 0.25  # pruned subtrees from which the weights learn; more is steadier and slower
QUICK_TRIALS = 3  # in all, in a quick committee

# Calibration by the committee's forecasts. calibration.py explains each number.
SETTLING = 3  # replies over which the steps begin to shrink; more wavers longer
START_BOOST = 3.5  # more gains on good features, and loses on bad ones
BOOST_GAIN = 0.7  # more drops bad features sooner, and doubts good ones more
NEGLIGIBLE_TRUST = 0.7  # a term with less is left out; more is faster, and ignores weak features
PLAIN_NEIGHBOURHOODS = 1.0  # fitted trust in them beyond this also counts for the clock,
CLOCK_A_NEIGHBOURHOOD = 5.0  # this many times; more suits maps, and risks freezing the members
MOST_BOOST = 8.0  # with more, the members freeze into one tree
REPLIES_TO_FIT = 30  # before this many the fit may still be too high, so the boost may be below 1
MOST_FORESIGHT = 2.5  # that one reply counts for; more follows luck
START_HAZARD = 1.7  # more is honest of poor features sooner, and of good ones later
HAZARD_GAIN = 0.5  # more follows the replies sooner, and wavers
HAZARD_FADING = 0.07  # of its logarithm at each reply; less remembers early mistakes for too long
REPLIES_OF_FULL_FADING = 30  # then it slows, or it would undo the shrinking steps of a long episode
HAZARD_RANGE = (0.3, 4.0)  # wider follows a badly calibrated committee further
QUICK_TO_BURN_IN = 128  # items; beyond that the members begin too alike, and the doubt higher
START_DOUBT = 0.5  # more is honest of useless features sooner, and of good ones later
FORESEEN = 0.3  # the foresight above which a reply speaks for the features
DOUBT_KEPT = (0.8, 0.3)  # after a reply that was not foreseen, and after one that was

# Features.
SHORTEST_BRANCH = 0.05  # added to each branch; more heeds only the long ones
REACH = 6  # ancestors whose other branches count in a mean; each counts half as much as the last
COLUMN_POWER = 0.6  # more heeds the columns that fit the trees more, and may lock in early mistakes
COLUMN_GAIN = 0.1  # more learns those weights sooner, and wavers
MOST_COLUMN_WEIGHT = 4.0  # and its inverse is the least; more lets a few columns take over
LANDMARKS = 512  # items from which neighbourhoods are measured; more is finer and slower
NEIGHBOUR_SHARE = 0.025  # of the items in a neighbourhood,
FEWEST_NEIGHBOURS = 7  # or this many; more makes neighbourhoods like plain distances
NARROWEST = 0.02  # added to a neighbourhood's width, so that twins have neighbours
NEAREST = 0.01  # added to each distance, whose mean is 1, so that twins are not infinitely close

# The hypothesis.
CONSENSUS_MOVES = 24  # near the latest query, and again anywhere; more follows the votes sooner
FEWEST_TO_GO_ASTRAY = 64  # items, up to which those moves keep up with the members
ASTRAY = 1.15  # times a member's distance from the others; less starts again by chance more often
MISTAKES_TO_COMPARE = 100  # the two distances are sampled until this many queries differ,
MOST_QUERIES_TO_COMPARE = 2000  # or this many are drawn; more is steadier and slower
MOVES_AFTER_A_RESTART = 0.3  # for each item; more is nearer the consensus, and may stray again
MEMBERS_A_SAMPLE = 4  # members that vote on the same random leaves; more is faster and noisier
REFIT_MOVES = 48  # towards the features after a repair; more follows them further, more slowly
REFIT_WEIGHTS = (0.8, 14.0, -1.0, 0.0, 0.0, 0.0, 30.0, 60.0, 30.0)  # make them all but greedy
SPLITS_BEFORE_A_LEAP = 8  # fewer is faster on deep trees, and changes more of the old tree
MISTAKES_TO_ESTIMATE = 16  # the estimated error is sampled until this many queries are wrong,
MISTAKES_AT_EPSILON = 25  # or until an error of ε would have shown this many; more is steadier

# Designed queries.
SWAPS_A_MEMBER = 25  # tried in each search, times the committee's size; more is slower and better
NEARBY_SHARE = 0.5  # of swaps that bring in a neighbour; more finds fine mistakes, less coarse ones
GRAIN = 0.15  # clades under GRAIN·n·√ε items hardly count; more heeds the error, less information
FIRST_WORKING_SET = 32  # more shows the top of the tree sooner, and takes longer to settle
WORKING_ERROR = 0.65  # it grows while its error is below this; more settles each item less finely
WORKING_GROWTH = 0.3  # its share in a round, for each unit of error below that; more overshoots
WORKING_QUERIES = 128  # on which that error is estimated; fewer let it grow by luck

# Teaching from a draft or a saved tree.
DRAFT_GROUPS = 1000  # the largest ones, which act as features; more is slower to start
TRUST_IN_A_DRAFT = (1.0, 2.5, 0.0)  # as features; less questions more of it
DOUBT_OF_A_DRAFT = 0.9  # less shows a good draft as settled sooner, and a bad one too
DRAFT_REPAIRS = 8  # to choose among; more stays nearer the draft, and is slower
FEATURES_BESIDE_A_DRAFT = 0.7  # their scale; more places new items sooner, and doubts the draft
WORK_A_QUESTION = 40_000  # a member's moves times (items + replies); more delays each question
MOST_EFFORT = 3  # times the usual moves; more saves a few questions, and delays each
REPLIES_IN_A_WHOLE = 1  # a whole grouping earns the moves of this many further replies
MANNER_GAIN = 0.3  # more follows a change to or from whole groupings sooner, and wavers
MOST_MISSES = 0.2  # that a person is thought to make; more explains away true acceptances
REPLIES_FOR_AN_UNDO = 2  # the members then move as after this many; more forgets it sooner
CONSENSUS_PASSES = 3  # after each reply; more follows the members sooner, and is slower
FAN_OF_A_START = (3.0, 0.05, 20.0)  # for each missing node a present one, at least and at most
PLACING_MOVES = (4, 2000)  # for each item that a draft lacks, and at most; more places them sooner
REST_GROWTH = 3  # each skip rests an item this many times longer; more risks never placing it
MOST_SKIPS_COUNTED = 10

# The tolerant learner, whose moves weigh every reply and so take longer.
TOLERANT_MOVES = 0.6  # times the usual number; more saves rounds and costs time
RETRIED = 16  # dropped replies that a repair retries without cause; more is slower and more exact
UNFORESEEN = 0.5  # more believes a reply that no member foresaw sooner, and chases more slips
SLIP_ALLOWANCE = 15  # trust stays under this over the seeming slips; more lets features overrule
MOST_MISSES_A_CATCH = 0.35  # more suits a careless expert, and lets features overrule acceptances
SLIP_ALLOWANCE_AN_ITEM = 1 / 6  # a large tree has more replies, and so more true slips
CACHE_SLOTS_AN_ITEM = 3000  # of remembered likelihoods; more saves time and costs memory
MOST_CACHE_SLOTS = 2**19
RATE_DRIFT = 0.25  # the change in a rate that renews those; less is more exact and slower
REPLIES_A_RECOUNT = 12  # the rates are counted anew once in (replies / this) rounds; more is slower
