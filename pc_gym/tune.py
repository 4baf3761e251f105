from typing import Any

P: dict[str, Any] = {}


def T(name: str, default: Any) -> Any:
    return type(default)(P.get(name, default))
