"""What every use of a Hugging Face model needs: loading it, a device, and batches."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import torch
import transformers

from dynfeat._base.errors import Error
from dynfeat._base.threads import ordered_map

Result = TypeVar("Result")

# Attention's cost is quadratic in this, and few words depend on anything further away.
_WINDOW = 224
_SUBWORDS_A_BATCH = 768  # on a CPU, a batch's activations then stay in the cache
_SUBWORDS_A_GPU_BATCH = 16_384


def choose_device(name: str | None) -> Any:
    """By default, a GPU where there is one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise Error(f"the device {name!r} cannot be used: {_first_line(error)}") from None
    return device


def mixed_precision(device: Any) -> Any:
    """A context for training in bfloat16, where the hardware has it. Elsewhere it is slower."""
    native = {
        "cpu": torch.cpu._is_avx512_bf16_supported,
        "cuda": lambda: torch.cuda.is_bf16_supported(including_emulation=False),
    }
    if device.type in native and native[device.type]():
        return torch.autocast(device.type, torch.bfloat16)
    return contextlib.nullcontext()


@contextlib.contextmanager
def one_thread_a_batch() -> Iterator[None]:
    """Threads that take whole batches never wait for each other, as those of one product do."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def load(loader: Any, name: str, kind: str, **options: object) -> Any:
    """`loader` is one of the library's Auto classes, and `name` a model's name or folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name, **options)
    except Exception as error:  # the library and its backends have no common exception
        raise Error(f"{name}: cannot load it as {kind}: {_first_line(error)}") from None


def load_tokenizer(name: str, kind: str) -> Any:
    # Text that spells a special token, such as "<s>", stays text.
    tokenizer = load(transformers.AutoTokenizer, name, kind, split_special_tokens=True)
    if not tokenizer.is_fast:
        raise Error(f"{name}: it has no fast tokeniser (tokenizer.json); choose another model")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise Error(f"{name}: its tokeniser has no vocabulary; is tokenizer.json missing?")
    return tokenizer


def window_size(tokenizer: Any, config: Any) -> int:
    """The most subwords to encode at once, special tokens included."""
    # RoBERTa's first two positions are reserved.
    positions = getattr(config, "max_position_embeddings", _WINDOW + 2) - 2
    return int(min(_WINDOW, tokenizer.model_max_length, positions if positions > 0 else _WINDOW))


def batches_by_length(lengths: Sequence[int], subwords: int) -> Iterator[list[int]]:
    """Items of like length go together, so that little time is spent on padding."""
    waiting = sorted(range(len(lengths)), key=lambda item: -lengths[item])
    first = 0
    while first < len(waiting):
        size = max(1, subwords // lengths[waiting[first]])
        yield waiting[first : first + size]
        first += size


def in_batches(
    work: Callable[[list[int]], Iterable[Result]], lengths: Sequence[int], device: Any, threads: int
) -> Iterator[list[tuple[int, Result]]]:
    """A batch at a time, in no order: each item's number, and what `work` makes of it."""

    def run(batch: list[int]) -> list[tuple[int, Result]]:
        with torch.inference_mode():
            return list(zip(batch, work(batch), strict=True))

    on_cpu = device.type == "cpu"
    batches = batches_by_length(lengths, _SUBWORDS_A_BATCH if on_cpu else _SUBWORDS_A_GPU_BATCH)
    return ordered_map(run, batches, threads if on_cpu else 1)


def padded(rows: Sequence[Sequence[int]], filler: int, device: Any) -> Any:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (width - len(row))] for row in rows], device=device)


def encoder_inputs(windows: Sequence[Sequence[int]], tokenizer: Any, device: Any) -> dict[str, Any]:
    return {
        "input_ids": padded(windows, tokenizer.pad_token_id or 0, device),
        "attention_mask": padded([[1] * len(window) for window in windows], 0, device),
    }


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
