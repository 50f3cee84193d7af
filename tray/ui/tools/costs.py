"""What tools take up of a model's context. Every figure is an estimate, and reads as one."""

from collections.abc import Container, Iterable

from tray.control.status import ServerStatus

HOW = (
    "An estimate of what the tools' names, descriptions and inputs take up of the model's context. "
    "Each model counts in its own way."
)


def about(tokens: int) -> str:
    return f"About {tokens:,} tokens"


def client_cost(servers: Iterable[ServerStatus], added: Container[str]) -> str:
    """Empty where the client is shown no tool."""
    tokens = sum(it.tools.tokens for it in servers if it.definition.enabled and it.name in added)
    return about(tokens) if tokens else ""
