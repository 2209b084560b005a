"""From features to the probability of relevance."""
