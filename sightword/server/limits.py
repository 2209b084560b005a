"""How much one request may ask for. The options of a search have their own limits."""

BODY_BYTES = 32 << 20
URL_BYTES = 32 << 10
HEADER_BYTES = 128 << 10
QUERY_CHARACTERS = 10_000
ITEMS = 64  # in a list of filters, pictures or parts of a query
DOCUMENTS = 1000  # added, removed, marked or tagged at once
WORDS = 100
SMALLEST_SIDE, LARGEST_SIDE = 16, 2048  # of a thumbnail
