"""Plain text: files, tokenizers, subwords and terms. Nothing here imports torch or fairseq."""
