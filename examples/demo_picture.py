"""Draw what the demo finds: python examples/demo_picture.py [picture.png]."""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import cubelearn as cl

table = pd.read_csv(Path(__file__).parent / "gcc_flags" / "sizes.csv")
train, test = table[:480], table[480:]
estimator = cl.SpectrumRegressor().fit(train, "bytes")

figure = Figure(figsize=(9.2, 3.9), layout="constrained")
effects, predictions = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
cl.report.plot_effects(cl.SpectrumRegressor().fit(table, "bytes"), effects, limit=10)
cl.report.plot_predictions(estimator, predictions, scores=estimator.evaluate(test))
effects.set_title("Which gcc flags make the code larger?", fontsize=10, fontweight="bold")
predictions.set_title("Settings that the model never saw", fontsize=10, fontweight="bold")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "demo.png", dpi=130)
