LABEL: int
MAX_ROLES: int
VAGUE: int
