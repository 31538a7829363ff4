# To use this in your own repository, change the two steps that install.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install passproof
        run: pip install .
      - name: Install LLVM
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix ~/llvm/22 \
            --override-channels --channel conda-forge llvm-tools=22

      # Accepted findings are in git. The others pass from night to night in the cache.
      - uses: actions/cache/restore@v4
        with:
          path: untriaged.tar
          key: untriaged-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: untriaged-
      - name: Unpack the untriaged findings
        run: if [ -f untriaged.tar ]; then tar --extract --skip-old-files --file untriaged.tar; fi

      - name: Fuzz
        id: fuzz
        run: exec passproof nightly

      - name: Pack the untriaged findings
        id: pack
        if: always() && steps.fuzz.outcome != 'skipped'
        run: git ls-files --others -z crashes | tar --create --file untriaged.tar --null --files-from -
      - uses: actions/cache/save@v4
        if: always() && steps.pack.outcome == 'success'
        with:
          path: untriaged.tar
          key: untriaged-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Show the summary
        if: always() && hashFiles('passproof-reports/summary.md') != ''
        run: cat passproof-reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: findings
          path: |
            crashes/
            passproof-reports/
