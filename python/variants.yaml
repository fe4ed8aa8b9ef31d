# The Python that recipe.yaml builds for. `--variant python=3.12` chooses another.
python: ["3.13"]
