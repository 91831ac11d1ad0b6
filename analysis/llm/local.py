"""A Hugging Face model that runs in this process, a batch of calls at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any

from analysis.errors import InputError
from analysis.kinds import FinishReason
from analysis.llm.calls import Call, Failure, Keep, Reply, tidy_reply
from analysis.llm.endpoints import Endpoint, describe_decoding
from analysis.metrics.cache import Cache
from analysis.metrics.models.device import TORCH_ERRORS, Device
from analysis.metrics.models.hub import ModelSource, Unavailable, first_line
from analysis.metrics.models.neural import hide_loading_bars
from analysis.progress import silent

MAX_TOKENS = 1024
# What a server does when nothing is set. transformers would not sample, or only from the top 50.
PLAIN_SAMPLING = {"temperature": 1.0, "top_p": 1.0, "top_k": 0, "repetition_penalty": 1.0}
NUMBER = re.compile("-?[0-9]*")


class LocalModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._batch_size = endpoint, endpoint.concurrency
        try:
            self._source = ModelSource(endpoint.model, "--model", Cache(silent))
        except Unavailable as error:
            raise InputError(str(error)) from error
        self.identity = self._source.identity

    @property
    def decoding(self) -> str:
        described = describe_decoding(self._settings, self._endpoint.system)
        return f"{described}, run with transformers from {self.identity}"

    @property
    def _settings(self) -> dict[str, Any]:
        return {"temperature": 1.0, "top_p": 1.0, "max_tokens": MAX_TOKENS} | self._endpoint.decoding

    def answer(self, calls: list[Call], keep: Keep) -> Iterator[tuple[Call, Reply | Failure]]:
        try:
            tokenizer, model = self._loaded
            prompts = {call: self._encode(tokenizer, call) for call in calls}
        except Unavailable as error:
            yield calls[0], Failure(str(error), fatal=True)
            return
        context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2**31

        def shape(call: Call) -> tuple[str, int]:
            """Calls share a batch if they allow the same answers and have the same room to write."""
            wanted = _longest(call.numbers) if call.numbers else self._settings["max_tokens"]
            return repr(call.numbers), min(wanted, context - len(prompts[call]))

        # Sorted by length, so that a batch holds little padding.
        ordered = sorted(calls, key=lambda call: (shape(call), len(prompts[call])))
        for (_, room), group in groupby(ordered, shape):
            waiting = list(group)
            if room < 1:
                too_long = Failure(f"the prompt is longer than the model's {context:,} tokens.")
                yield from ((call, too_long) for call in waiting)
                continue
            while batch := waiting[: self._batch_size]:
                try:
                    replies = self._generate([prompts[call] for call in batch], batch[0].numbers, room)
                except TORCH_ERRORS as error:
                    if len(batch) == 1:
                        message = (
                            f"the model failed ({first_line(error)}). Free memory, or name a smaller one."
                        )
                        yield batch[0], Failure(message, fatal=True)
                        return
                    self._batch_size = len(batch) // 2  # Most likely it ran out of memory.
                    continue
                for call, reply in zip(batch, replies, strict=True):
                    keep(call, reply)
                yield from zip(batch, replies, strict=True)
                del waiting[: len(batch)]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return self._source.load(self._load)

    def _load(self, name: str, **where: Any) -> tuple[Any, Any]:
        from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

        hide_loading_bars()
        where["trust_remote_code"] = False  # Otherwise transformers asks at the terminal.
        device = Device(self._endpoint.device)
        tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left", **where)
        model, loading = AutoModelForCausalLM.from_pretrained(
            name, dtype=device.weight_type, output_loading_info=True, **where
        )
        if loading["missing_keys"] or tokenizer.eos_token is None:
            raise ValueError("it is not a trained model that writes text")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        ends = model.generation_config.eos_token_id
        ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        # The publisher's sampling settings are dropped, so that `decoding` states all that applies.
        model.generation_config = GenerationConfig(
            eos_token_id=sorted(ends), pad_token_id=tokenizer.pad_token_id
        )
        return tokenizer, model.to(device.name)

    def _encode(self, tokenizer: Any, call: Call) -> list[int]:
        from jinja2 import TemplateError

        messages = call.messages(self._endpoint.system)
        if not tokenizer.chat_template:  # A base model continues the text.
            return tokenizer("\n\n".join(turn["content"] for turn in messages), verbose=False)["input_ids"]
        # A reply that must begin with its number has no room to reason first.
        thinking = {"enable_thinking": False} if call.numbers else {}
        try:
            text = tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, **thinking
            )
        except TemplateError as error:
            raise Unavailable(f"its chat template refused the messages ({first_line(error)}).") from error
        return tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def _generate(self, prompts: list[list[int]], numbers: Sequence[int], room: int) -> list[Reply]:
        tokenizer, model = self._loaded
        inputs = tokenizer.pad({"input_ids": prompts}, return_tensors="pt", verbose=False).to(model.device)
        width, settings = inputs["input_ids"].shape[1], self._settings
        generate = partial(model.generate, **inputs, max_new_tokens=room, return_dict_in_generate=True)
        alternatives: list[dict[str, float]] = [{} for _ in prompts]
        if numbers:
            first = self._first_tokens(numbers)
            others = sorted(set(range(model.get_output_embeddings().out_features)) - set(first.values()))
            output = generate(begin_suppress_tokens=others, output_logits=True)
            shares = output.logits[0][:, list(first.values())].float().softmax(dim=1)
            alternatives = [dict(zip(first, row, strict=True)) for row in shares.tolist()]
        elif settings["temperature"]:
            sampling = {"temperature": settings["temperature"], "top_p": settings["top_p"]}
            output = generate(do_sample=True, **PLAIN_SAMPLING | sampling)
        else:
            output = generate()
        replies = []
        for prompt, written, chances in zip(
            prompts, output.sequences[:, width:].tolist(), alternatives, strict=True
        ):
            end = next(
                (at for at, token in enumerate(written) if token in model.generation_config.eos_token_id),
                None,
            )
            text = tokenizer.decode(written[:end], skip_special_tokens=True)
            if numbers and (number := NUMBER.match(text)):
                text = number[0]
            finish = FinishReason.LENGTH if end is None and not numbers else FinishReason.STOP
            replies.append(tidy_reply(text, "", finish, (len(prompt), len(written[:end])), chances))
        return replies

    def _first_tokens(self, numbers: Sequence[int]) -> dict[str, int]:
        """The tokens with which one of the numbers can begin."""
        vocabulary = self._loaded[0].get_vocab()
        starts = {text[:size] for text in map(str, numbers) for size in range(1, len(text) + 1)}
        return {start: vocabulary[start] for start in sorted(starts & vocabulary.keys())}


def _longest(numbers: Sequence[int]) -> int:
    """In characters, which no number has fewer of than tokens."""
    ends = (numbers[0], numbers[-1]) if isinstance(numbers, range) else numbers
    return max(len(str(number)) for number in ends)
