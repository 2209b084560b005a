"""The write path: sources, documents, encodings, trained models, a published snapshot."""
