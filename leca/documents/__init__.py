"""Lines and paragraphs as sentences to translate, and their translations as text again."""
