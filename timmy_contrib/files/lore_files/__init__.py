"""Reading builders' files into entries of lore. docs/files.md describes them."""
