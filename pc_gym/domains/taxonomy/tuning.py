"""The taxonomy learner's tuned constants, each with what it trades."""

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
CLIMB_CHANCE = 0.5  # that such a move takes the next larger clade; more moves larger subtrees
WORK_A_MOVE = 1000  # nodes visited; more lets a large tree with little feedback wait longer
NEGLIGIBLE_COST = 16  # nats above the best spot at which one is ignored; less saves exponentials
MOST_CORRECTIONS = 32  # that one move is weighed against; more is slower and more exact
BURN_IN_MOVES = 8  # for each item, when members start as copies; fewer leaves them overconfident

# The prior. prior.py gives its formula.
BALANCE = 0.8  # 1 is the Yule process; less expects lopsided trees, as real ones are
START_FAN = 0.05  # the odds of an unresolved node before any reply; more suits flatter trees
LOG_FAN_RANGE = (-7.0, 6.0)  # wider fits binary or flat trees better, and recovers more slowly
START_TRUST = 4.0  # in features before any reply; more gains on good ones and loses on bad ones
LEAST_LOG_TRUST = -4.0  # less ignores bad features more fully, and recovers more slowly
MOST_TRUST = 20.0  # with more, the members all freeze into one tree
TRUST_SETTLING = 4  # replies over which the steps in trust begin to shrink; more wavers longer
LEAST_TRUST_GAIN = 0.1  # the smallest that those steps get; more keeps adapting, and wavers
NEAREST = 0.01  # added to each distance, whose mean is 1, so that twins are not infinitely close

# The hypothesis.
CONSENSUS_MOVES = 24  # near the latest query, and again anywhere; more follows the votes sooner
MEMBERS_A_SAMPLE = 4  # members that vote on the same random leaves; more is faster and noisier
REFIT_MOVES = 48  # towards the features after a repair; more follows them further, more slowly
REFIT_FAN = 1e-6  # these make those moves all but greedy, and keep the tree binary
REFIT_TRUST = 100.0
SPLITS_BEFORE_A_LEAP = 8  # fewer is faster on deep trees, and changes more of the old tree
MISTAKES_TO_ESTIMATE = 16  # the estimated error is sampled until this many queries are wrong,
MISTAKES_AT_EPSILON = 25  # or until an error of ε would have shown this many; more is steadier

# Designed queries.
SWAPS_A_MEMBER = 25  # tried in each search, times the committee's size; more is slower and better
NEARBY_SHARE = 0.5  # of swaps that bring in a neighbour; more finds fine mistakes, less coarse ones
GRAIN = 0.1  # clades under GRAIN·n·√ε items hardly count; more heeds the error, less information

# Teaching from a draft or a saved tree.
DRAFT_GROUPS = 1000  # the largest ones, which act as features; more is slower to start
DRAFT_REPAIRS = 8  # to choose among; more stays nearer the draft, and is slower
START_MOVES = (
    6,
    3000,
)  # of burn-in for each item, and at most; more is slower to the first question
FAN_OF_A_START = (3.0, 0.05, 20.0)  # for each missing node a present one, at least and at most
PLACING_MOVES = (4, 2000)  # for each item that a draft lacks, and at most; more places them sooner
REST_GROWTH = 3  # each skip rests an item this many times longer; more risks never placing it
MOST_SKIPS_COUNTED = 10

# The tolerant learner, whose moves weigh every reply and so take longer.
TOLERANT_MOVES = 0.6  # times the usual number; more saves rounds and costs time
RETRIED = 16  # dropped replies that a repair retries without cause; more is slower and more exact
UNFORESEEN = 0.5  # more believes a reply that no member foresaw sooner, and chases more slips
SLIP_ALLOWANCE = 15  # trust stays under this over the seeming slips; more lets features overrule
SLIP_ALLOWANCE_AN_ITEM = 1 / 6  # a large tree has more replies, and so more true slips
CACHE_SLOTS_AN_ITEM = 3000  # of remembered likelihoods; more saves time and costs memory
MOST_CACHE_SLOTS = 2**19
RATE_DRIFT = 0.25  # the change in a rate that renews those; less is more exact and slower
REPLIES_A_RECOUNT = 12  # the rates are counted anew once in (replies / this) rounds; more is slower
