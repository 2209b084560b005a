"""What the indexer and the query side share: documents, text analysis, encoders, models and the store."""
