from dynfeat._base.errors import require


def require_libraries() -> None:
    """Before the modules that import them."""
    for module in ("torch", "transformers", "safetensors"):
        require(module, "distill")
