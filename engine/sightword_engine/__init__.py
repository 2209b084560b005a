"""What the indexer and the query side share: documents, text analysis, encoders, models and the store."""

import warnings

from sightword_engine.system import telemetry

# Every process of ours comes through here before it imports a dependency, a cluster's workers too.
telemetry.switch_off()
# Whoosh's source draws warnings as it is compiled, and those name its path in place of its module.
warnings.filterwarnings("ignore", module=r"(.*[\\/])?whoosh[\\/.]")
