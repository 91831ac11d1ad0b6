"""Made-up responses, and settings under which a study of them needs no model."""

from random import Random

import pandas as pd

WORDS = "river stone garden window letter market bridge candle forest harbour ladder meadow pocket".split()  # noqa: SIM905
LAYOUTS = ["{0} {1}", "{0}\n\n{1}", "- {0}\n- {1}", "**{0}** {1}", "## {0}\n\n{1}"]


def made_up_responses(prompts=24, models=5):
    random = Random(0)

    def sentence():
        return " ".join(random.choices(WORDS, k=random.randint(4, 14))).capitalize() + "."

    return [
        {
            "prompt": f"Describe scene number {prompt}.",
            "model": f"secret-model-{model}",
            "response": random.choice(LAYOUTS).format(sentence(), sentence()),
        }
        for prompt in range(prompts)
        for model in range(models)
    ]


def without_models(design, **settings):
    metrics = {"include": ["rouge_l", "jaccard", "length", "list_use"]}
    return {"design": {"stratify_by": "rouge_l", **design}, "metrics": metrics, **settings}


def numbered_responses(prompts, models, samples=1):
    """Each response names its prompt, model and sample."""
    rows = [
        (f"Q{prompt}", f"m{model}", f"Q{prompt} by m{model}, {sample}")
        for prompt in range(prompts)
        for model in range(models)
        for sample in range(samples)
    ]
    return pd.DataFrame(rows, columns=["prompt", "model", "response"])
