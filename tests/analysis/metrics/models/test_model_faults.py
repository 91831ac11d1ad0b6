"""Models that are of the wrong kind, need a prefix, or fail. A hook raises the errors of a GPU."""

import json
import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest

from analysis import InputError
from analysis.metrics.models import device
from analysis.metrics.models.keeping import encoders_kept
from tests.support.metrics import CLASSIFIER, scored

ROUNDING = 0.005
E5 = "intfloat/e5-small-v2"
PAIR = ("One cat sleeps. Two dogs bark.", "One cat sleeps.")
PAIRS = [(f"The cat number {number} sleeps.", f"The dog number {number} barks.") for number in range(4)]


def folder_with(tmp_path, **files):
    for name, content in files.items():
        (tmp_path / "model").mkdir(exist_ok=True)
        (tmp_path / "model" / f"{name}.json").write_text(json.dumps(content))
    return str(tmp_path / "model")


@pytest.mark.parametrize("name", ["cross-encoder/ms-marco-MiniLM-L6-v2", "distilbert/distilgpt2"])
def test_a_model_that_is_no_sentence_encoder_is_refused(name):
    with pytest.raises(InputError, match=r"not a sentence encoder.*--encoder"):
        scored([PAIR], ["embedding"], encoder=name)


@pytest.mark.parametrize("kind", ["CrossEncoder", "SparseEncoder", "ColBERT"])
def test_so_is_one_that_sentence_transformers_saved_as_another_kind(tmp_path, kind):
    folder = folder_with(tmp_path, config_sentence_transformers={"model_type": kind}, modules=[{}])
    with pytest.raises(InputError, match="not a sentence encoder"):
        scored([PAIR], ["embedding"], encoder=folder)


@pytest.mark.parametrize(
    ("metric", "model_type"), [("embedding", "own"), ("embedding", "bert"), ("emotion_profile", "own")]
)
def test_remote_code_is_named_as_the_reason(tmp_path, metric, model_type):
    classes = {"AutoConfig": "own.OwnConfig", "AutoModel": "own.OwnModel"}
    config = {"model_type": model_type, "architectures": ["OwnModel"], "auto_map": classes}
    folder = folder_with(tmp_path, config=config)
    note = scored([PAIR], [metric], encoder=folder, emotion_model=folder).attrs["notes"][metric]
    assert "needs remote code" in note
    assert "connection" not in note


def test_e5_gets_its_prefix_unless_another_is_set():
    from sentence_transformers import SentenceTransformer

    model, pair = SentenceTransformer(E5, device="cpu"), ("cat", "Stocks fell.")
    for setting, prefix in [(None, "query: "), ("", ""), ({E5: "passage: "}, "passage: ")]:
        scores = scored([pair], ["embedding"], encoder=E5, encoder_prefix=setting)
        a, b = model.encode([prefix + text for text in pair])
        assert scores.loc[0, "embedding"] == pytest.approx(a @ b, abs=ROUNDING)
        assert f'prefix="{prefix}"' in scores.attrs["signatures"]["embedding"]


def test_a_prefix_that_leaves_no_room_is_refused():
    with pytest.raises(InputError, match="Shorten it"):
        scored([PAIR], ["embedding"], encoder_prefix="word " * 300)


def test_an_encoder_is_kept_only_inside_the_block(monkeypatch):
    from sentence_transformers import SentenceTransformer

    loads, load = [], SentenceTransformer.__init__
    monkeypatch.setattr(SentenceTransformer, "__init__", lambda *a, **k: loads.append(load(*a, **k)))
    with encoders_kept():
        for pair in PAIRS[:2]:
            assert scored([pair], ["embedding"])["embedding"].notna().all()
    assert len(loads) == 1
    scored(PAIRS[2:], ["embedding"])
    assert len(loads) == 2


@pytest.fixture
def failing_gpu(monkeypatch):
    """`cpu:0` stands in for a GPU. `fail(rule)` raises what `rule(batch size, call number)` gives."""
    import torch

    monkeypatch.setattr(device, "_best_device", lambda: "cpu:0")
    hooks, sizes = [], []

    def fail(rule):
        def before_forward(module, inputs):
            if isinstance(module, torch.nn.Embedding) and module.num_embeddings > 10_000:
                sizes.append(len(inputs[0]))
                if error := rule(sizes[-1], len(sizes)):
                    raise error

        hooks.append(torch.nn.modules.module.register_module_forward_pre_hook(before_forward))
        return sizes

    yield fail
    for hook in hooks:
        hook.remove()


def test_after_running_out_of_memory_batches_shrink(failing_gpu):
    import torch

    expected = scored(PAIRS, ["embedding"], device="cpu", encoder_prefix="")["embedding"]
    sizes = failing_gpu(lambda size, _: size > 4 and torch.OutOfMemoryError("CUDA out of memory."))
    scores = scored(PAIRS, ["embedding"])
    assert (sizes[0], sizes[-2:], scores.attrs["notes"]) == (8, [4, 4], {})
    assert scores["embedding"].tolist() == pytest.approx(expected.tolist(), abs=2 * ROUNDING)


@pytest.mark.parametrize("metric", ["embedding", "emotion_intensity"])
def test_a_gpu_that_keeps_failing_gives_way_to_the_cpu(failing_gpu, metric):
    import torch

    # From 16,384 tokens to 16, a quarter at a time, makes six tries.
    failing_gpu(lambda _, call: call <= 6 and torch.AcceleratorError("CUDA error: launch failure"))
    scores = scored(PAIRS, [metric], emotion_model=CLASSIFIER)
    assert scores[metric].notna().all()
    assert "launch failure), so the model ran on the CPU" in scores.attrs["notes"][metric]


def test_a_model_that_fails_everywhere_costs_only_its_columns(failing_gpu):
    failing_gpu(lambda *_: RuntimeError("can't allocate memory"))
    scores = scored(PAIRS, ["embedding", "rouge_l"])
    assert scores[["embedding", "rouge_l"]].notna().any().tolist() == [False, True]
    assert "can't allocate memory" in scores.attrs["notes"]["embedding"]


def test_a_device_that_the_machine_lacks_gives_way_to_the_cpu():
    scores = scored([PAIR], ["embedding"], device="cuda:99")
    assert scores["embedding"].notna().all()
    assert "'cuda:99' failed" in scores.attrs["notes"]["embedding"]


def test_rules_step_in_for_a_parser_that_does_not_load(tmp_path):
    only = ["infomatch", "readability", "pos_profile"]
    scores = scored([PAIR], only, parser=folder_with(tmp_path, meta={"lang": "en"}))
    assert scores.loc[0, only].notna().tolist() == [True, True, False]
    assert "parser:rules-en" in scores.attrs["signatures"]["infomatch"]
    assert "could not be loaded" in scores.attrs["notes"]["pos_profile"]


@pytest.mark.filterwarnings("ignore:.*W095")
def test_a_package_made_for_another_spacy_is_not_used(tmp_path, monkeypatch):
    import spacy

    pipeline = spacy.blank("en", meta={"spacy_version": ">=3.7.2,<3.8.0"})
    pipeline.add_pipe("sentencizer")
    pipeline.to_disk(tmp_path / "pipeline")
    (tmp_path / "en_old-3.7.1.dist-info").mkdir()
    (tmp_path / "en_old-3.7.1.dist-info/METADATA").write_text("Name: en_old\nVersion: 3.7.1\n")
    (tmp_path / "en_old.py").write_text(
        f"import spacy\ndef load(**_): return spacy.load({str(tmp_path / 'pipeline')!r})"
    )
    monkeypatch.syspath_prepend(tmp_path)
    scores = scored([PAIR], ["readability", "pos_profile"], parser="en_old")
    assert "parser:rules-en" in scores.attrs["signatures"]["readability"]
    assert "made for spaCy >=3.7.2" in scores.attrs["notes"]["pos_profile"]


@pytest.mark.skipif(sys.platform == "win32", reason="a shell script")
def test_without_conda_the_set_up_asks_spacy_for_the_parser(tmp_path):
    """The script sees only a few programs, and a Python that notes a download and then has the parser."""
    (tmp_path / "bin").mkdir()
    for program in ("mktemp", "rm", "tail", "cut"):
        (tmp_path / "bin" / program).symlink_to(which(program))
    python = tmp_path / "bin/python"
    python.write_text(
        '#!/bin/sh\ncase "$*" in *sysconfig*) echo site;; -m*) echo "$*" >asked;; *) [ -f asked ];; esac\n'
    )
    python.chmod(0o755)
    script = Path(__file__).parents[4] / "scripts/install_parser.sh"
    environment = {"PATH": str(tmp_path / "bin")}
    done = subprocess.run([script, tmp_path], cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert ((tmp_path / "asked").read_text(), done.stderr) == ("-m spacy download en_core_web_sm\n", b"")
