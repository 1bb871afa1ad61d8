# conda-forge's build of fairseq, which needs no compiler. Then: pip install --no-deps .
name: leca
channels:
  - conda-forge
dependencies:
  - python=3.10
  - fairseq=0.12.3
  - pytorch>=2.6=cpu*
  - pip
  - pip:
      - -r requirements/base.txt
