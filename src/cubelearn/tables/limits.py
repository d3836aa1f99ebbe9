"""The largest tables that are taken. The manual states each of these."""

MAX_COLUMNS = 200_000
MAX_BITS = 2_000_000
MAX_CLASSES = 200

# Of a target, a weight or a standard error. Their squares and products must add up without overflow.
MAX_NUMBER = 1e100

# A category keeps its commonest levels, and the rest share the cell of other values.
MAX_LEVELS = 1_000

# Past this, different values are no longer counted one by one: such text is sequences, or it is left out.
MAX_DISTINCT = 100_000
