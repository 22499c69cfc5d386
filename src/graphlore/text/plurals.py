"""Write a number with its noun, in the singular or the plural."""


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith(("ry", "ty")) else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
