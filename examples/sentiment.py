"""Explain a sentiment model's verdict on a sentence, word by word.

    pip install torch transformers
    python examples/sentiment.py "not a bad film at all" --out sentiment.png

The model, about 270 MB, is downloaded from Hugging Face on first use.
"""

import argparse

import torch
from matplotlib.figure import Figure
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import cubelearn as cl
from cubelearn.report import plot_pairs, plot_shapley, plot_waterfall

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def main() -> None:
    parser = argparse.ArgumentParser(description="Explain a sentiment model's verdict on a sentence.")
    parser.add_argument("text", nargs="?", default="the plot is thin but the film is never boring and not bad")
    parser.add_argument("--budget", type=int, default=512, help="the most sentences to score")
    parser.add_argument("--model", default=MODEL, help="a name on Hugging Face, or a folder")
    parser.add_argument("--out", default="sentiment.png", help="where to save the plots")
    arguments = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForSequenceClassification.from_pretrained(arguments.model).eval()

    @torch.inference_mode()
    def log_odds(texts: list[str]) -> list[float]:
        logits = model(**tokenizer(texts, padding=True, truncation=True, return_tensors="pt")).logits
        return (logits[:, 1] - logits[:, 0]).tolist()

    found = cl.explain_parts(log_odds, arguments.text, arguments.budget, mask=tokenizer.mask_token, batch_size=64)
    print("The log odds that the sentence is positive:", found, "The strongest pairs:", sep="\n")
    pairs = {pair: value for pair, value in found.interactions().items() if len(pair) == 2}
    for i, j in sorted(pairs, key=lambda pair: -abs(pairs[pair]))[:3]:
        print(f"  {found.names[i]} + {found.names[j]}: {pairs[i, j]:+.2f}")
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for plot, ax in zip((plot_shapley, plot_waterfall, plot_pairs), figure.subplots(1, 3), strict=True):
        plot(found, ax)
    figure.savefig(arguments.out, dpi=90)


if __name__ == "__main__":
    main()
