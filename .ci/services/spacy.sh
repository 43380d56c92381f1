# The spaCy model whose nouns WebShop's reward compares. It is not on PyPI.
if [ ! -d "$CI_TOOLS/spacy/en_core_web_sm" ]; then
    micromamba create -q -y -p "$CI_TOOLS/spacy" --no-deps -c conda-forge spacy-model-en_core_web_sm=3.8.0
fi
echo "$CI_TOOLS/spacy" >"$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/spacy-model.pth"
