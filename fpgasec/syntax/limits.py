"""How large a model may be. Each limit is far above real use, and is tested before the work it guards."""

MAX_MODEL_BYTES = 2_000_000
"""Of one file, and of a file with all its imports."""
MAX_TOKENS = 400_000
"""Words, numbers, signs and comments, imports included."""
MAX_FILES = 1_000
MAX_IMPORT_DEPTH = 64
MAX_NAME_LENGTH = 255
MAX_NUMBER_LENGTH = 100

MAX_SLOTS = 2_000
MAX_MODULES = 10_000
MAX_LINKS = 250_000
MAX_ACTIONS = 250_000
MAX_CONDITION_PARTS = 1_000_000
"""Terms of needs and links of cuts, once tags are expanded."""
MAX_SCENARIOS = 1_000
MAX_MITIGATIONS = 1_000
MAX_EXTENDS_DEPTH = 100
MAX_MATCHES = 10_000_000
"""Actions that rules select and modules that tags stand for, counted once for each scenario they act in."""

MAX_PRICE = 1e100
MAX_EXPECTED_COST = 1e100
MAX_EPISODES = 1_000_000_000
MAX_STEPS = 1_000_000_000_000
MAX_EPSILONS = 100
MAX_SEED = 2**63 - 1

MAX_REPAIRS = 1_000
"""Syntax errors mended in one file, also those that share a message."""
MAX_MESSAGES = 200
"""Errors, and warnings, reported for one model."""
