"""The models of Barnard, Yanai, Johnson and Gabbur."""
