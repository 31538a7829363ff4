"""Our own compiler: one file a pass, the pipeline, and the faults that test the fuzzer."""
