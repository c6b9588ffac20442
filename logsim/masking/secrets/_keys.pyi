ASSIGNED: int
QUOTED: int
LISTED: int
FLAG: int

def announced_values(text: str) -> list[tuple[int, int, int, int]]: ...
