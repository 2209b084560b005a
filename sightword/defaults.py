"""The defaults of evaluation, which the command line shows without the cost of importing it."""

DEPTH = 1000  # hits for each query
MEASURES = ("nDCG@10", "AP", "RR", "P@10", "R@1", "R@10", "R@100")
WORST = 10  # bad queries to list
