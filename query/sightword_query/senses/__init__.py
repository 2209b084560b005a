"""Word senses (Barnard, section 5): which meaning a query or a document has in mind."""
