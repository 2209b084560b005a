"""Files of queries, judgements and runs."""
