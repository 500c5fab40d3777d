"""Plain text handling: terms, sentences, references, dates, and every word list."""
