"""fairseq imports every module here for ``--user-dir case_nmt``."""
